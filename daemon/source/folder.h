/* Sources in a folder. */
#pragma once

#include <dirent.h>

#include "source/file_list.h"

/* For one request. Start one as {pool, path}. */
struct folder {
	struct pool *pool;
	const char *path;
	const struct file_list *list; /* made when first needed */
};

/* The longest end of the sought path that is a path within the folder, or NULL. */
const char *folder_probe(const struct folder *folder, const struct sought *sought);
void folder_search(struct folder *folder, const struct sought *sought, struct candidates *out);
/* False for a link to a folder: links can form loops. */
bool folder_entry_is_folder(DIR *stream, const struct dirent *entry);
