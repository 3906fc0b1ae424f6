/*
 * The folder in which comparisons keep their trees and recordings. It lies in the store, and shares
 * the store's limit. Each entry is a folder, which is locked while a comparison uses it.
 */
#pragma once

#include "client/base/json.h"

/* Every program that a comparison starts has this variable, so that it can be found again. */
#define COMPARISON_VARIABLE "PERFQ_COMPARISON"

struct workspace {
	const char *folder; /* has no link in it */
	double room;	    /* the bytes that the rest of the store leaves it */
};

/* `store` is the result of the method `store`. Makes nothing yet. */
struct workspace workspace_of(const cJSON *store);

/*
 * These make or find an entry, and hold it until this process ends. `title` is for `perfq store`.
 * Trees with the same `name` are handed out again, and their paths are all equally long.
 */
const char *workspace_take_tree(const struct workspace *workspace, const char *name,
				const char *title);
const char *workspace_take_recordings(const struct workspace *workspace, const char *title);
/* For what one comparison needs only while it runs. First sweeps up after any that were killed. */
const char *workspace_take_scratch(const struct workspace *workspace);

/* Each entry has `kind`, `path`, `title`, `bytes` and `used`. The last one used comes first. */
cJSON *workspace_list(const struct workspace *workspace);
/* Removes the entries that were used longest ago, until the rest fit. It spares those in use. */
void workspace_trim(const struct workspace *workspace, double room);
