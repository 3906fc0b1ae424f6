/*
 * One search for the code that a claim describes. It notes every path that it tries, so that the
 * claim can tell when to search again.
 */
#pragma once

#include "symbols/binary_source.h"

struct watched_path {
	const char *path;
	struct file_identity identity; /* zero if there was nothing */
	int64_t changed_ns;
};

typedef VEC(struct watched_path) watch_list;

struct search {
	struct pool *pool;	 /* holds what was opened, until the search ends */
	struct pool *watch_pool; /* lasts until the next search */
	const struct code_description *code;
	const struct recording_site *site;
	const struct symbol_options *options;
	/* The claim's binding from an earlier search, if that has a binary; else NULL. */
	const struct binding *held;
	watch_list watched;
	const char *process_root; /* /proc/PID/root, if the code was found through that process */
	/* The result. It starts as missing. */
	struct binary_source source;
	enum verification verification;
	const char *reason;
	uint64_t shift;
	bool is_known_by_recording;
};

/* A recorded path, under --symfs if there is one. */
const char *search_rooted(struct search *search, const char *path);
/* A file of an entry in perf's build-id cache; with "", the entry. NULL if there can be none. */
const char *search_in_cache(struct search *search, const struct build_id *id, const char *name);
/* "debuginfo" or "executable" in debuginfod's cache. NULL if there can be none. */
const char *search_in_debuginfod_cache(struct search *search, const struct build_id *id,
				       const char *name);
/* <folder>/.build-id/xx/rest<suffix>, or NULL without an id. */
const char *search_by_build_id(struct search *search, const char *folder, const struct build_id *id,
			       const char *suffix);

/*
 * Each of these notes the path as tried. `path` can be NULL. `problem` is optional, and is set to
 * why the file could not be opened.
 */
bool search_open(struct search *search, const char *path, struct file *out, const char **problem);
struct elf_file *search_open_elf(struct search *search, const char *path, const char **problem);
/* The file only if it has this build-id. */
struct elf_file *search_open_build(struct search *search, const char *path,
				   const struct build_id *id);
/* Notes a path, which can be NULL, without opening it. */
void search_watch(struct search *search, const char *path);
bool watched_path_is_unchanged(const struct watched_path *watched);

void search_accept(struct search *search);
void search_conclude(struct search *search, enum verification verification, const char *format, ...)
	PRINTF_LIKE(3);
/* Whether the recording was made on a machine of this name, or does not say. */
bool search_is_local(const struct search *search);

/* There is one way to search for each kind of code. */
void find_file(struct search *search);
void find_vdso(struct search *search);
void find_kernel(struct search *search);
void find_module(struct search *search);
void find_jit_map(struct search *search);
/* A copy of the code with the recorded build-id: in a cache, or held for another profile. */
struct elf_file *find_copy(struct search *search, const char *name_in_cache);
/* Makes `code` the source, with the best symbols and debug information that there are for it. */
void find_debug_files(struct search *search, struct elf_file *code);
/* The name of the dwz file that a debug file needs, and its build-id; NULL if it needs none. */
const char *find_alt_link(struct elf_file *debug, struct build_id *id);
/* Whether the running kernel is the build that was recorded. */
bool find_runs_recorded_kernel(struct search *search);
