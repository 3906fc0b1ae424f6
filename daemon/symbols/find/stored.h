/* Binaries, debug files and JIT maps in the store on disk. */
#pragma once

#include "symbols/find/search.h"

/* The code with the recorded build-id, or NULL. */
struct elf_file *stored_build(struct search *search);
/*
 * For code that has no build-id to go by: what this recording was once found to have run, or NULL.
 * `*doubt` is then NULL if it was verified, and otherwise the reason why not.
 */
struct elf_file *stored_file(struct search *search, const char **doubt);
struct symbol_list *stored_jit_map(struct search *search, const char **doubt);
/* Likewise the path of a jitdump's copy, for a recording that is being indexed. */
const char *stored_jitdump_path(struct pool *pool, const char *path, uint64_t times_hash,
				const char **doubt);
/* Another file of the search's build, or NULL. `role` is "code", "symbols", "debug" or "alt". */
struct elf_file *stored_debug_file(struct search *search, const char *role);

/* As claim_store(). */
void stored_keep(struct pool *pool, const struct code_description *code,
		 const struct recording_site *site, const struct binding *binding,
		 bool with_system_files);
