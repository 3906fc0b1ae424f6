/* The copies of kallsyms, and what the running kernel says of itself. */
#pragma once

#include "symbols/find/search.h"
#include "symbols/kallsyms.h"

/* From a file of ELF notes in /sys. */
struct build_id build_id_in(struct search *search, const char *notes_path);
/* The recorded one. */
const struct build_id *kernel_build_id(const struct search *search);

struct live_modules {
	uint64_t version; /* changes when a module comes, goes or moves */
	uint64_t start;	  /* of the module that was asked for, or 0 */
};

struct live_modules read_live_modules(struct search *search, const char *wanted);

struct symbol_list *live_kallsyms(struct search *search);
/* These return NULL if there is no such list. `path` and `problem` are as for search_open(). */
struct symbol_list *open_kallsyms(struct search *search, const char *path, const char **problem);
/* The recorded kernel's, in perf's cache. It may be of another boot. */
struct symbol_list *cached_kallsyms(struct search *search);
/* The one that `perf record --kcore` saved with the recording. */
struct symbol_list *recorded_kallsyms(struct search *search);
