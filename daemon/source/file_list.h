/* The files of a folder or a revision, and the search among them for one built elsewhere. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "symbols/dwarf/functions.h"

enum {
	FILE_LIST_MAX_ENTRIES = 1000000,
	FILE_LIST_MAX_DEPTH = 64,
	FILE_LIST_MAX_TIES = 16,
};

struct listed {
	const char *path;  /* relative */
	const void *blob;  /* in a revision, its git_oid */
	uint32_t namesake; /* the previous entry with this base name, or NO_ID */
};

/* Start one as {.last_by_name.pool = pool}. */
struct file_list {
	struct idmap last_by_name;
	VEC(struct listed) files;
	/* The list reached a limit and is incomplete, so a name that seems unique may not be. */
	bool cut;
};

/* Keeps the pointers. */
void file_list_add(struct file_list *list, const char *path, const void *blob);
/* NULL if absent. */
const struct listed *file_list_find(const struct file_list *list, const char *path);

/* A source file that the debug information names, and that is being looked for. */
struct sought {
	const char *path; /* after the source map */
	/* The deepest folder that holds both it and the compilation; NULL if there is none. */
	const char *project;
	size_t own_components; /* those below `project` */
	bool of_system;	       /* a system header, say: only its whole path names it */
	bool in_system_binary;
};

struct sought sought_create(struct pool *pool, const char *path, const char *compilation_folder,
			    const char *binary_path);
/* How many last components of the relative path name the sought file; 0 if it is another. */
size_t sought_fit(struct pool *pool, const struct sought *sought, const char *path);

struct candidates {
	size_t count; /* may be more than are listed */
	struct listed files[FILE_LIST_MAX_TIES];
};

/*
 * Finds the files for which sought_fit() is greatest. If several tie and the whole path of one
 * fits, only that one is returned.
 */
void file_list_search(struct pool *pool, const struct file_list *list, const struct sought *sought,
		      struct candidates *out);
