/* Looks through /proc at a recorded process that may still be running, perhaps in a container. */
#pragma once

#include "symbols/find/search.h"

/*
 * The recorded file, by its inode or else its build-id, as a process that mapped it sees it: under
 * its own root, or deleted. `path` is the recorded one. NULL if no such process can be looked into.
 */
struct elf_file *process_find_file(struct search *search, const char *path);
/* When the process that now has this pid began, by the wall clock; 0 if there is none. */
int64_t process_start_ns(struct pool *pool, uint32_t pid);
/* Where the process writes its JIT map, if it has a /tmp or a pid of its own; else NULL. */
const char *process_private_jit_map(struct pool *pool, uint32_t pid);
