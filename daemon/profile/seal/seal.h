/*
 * Seals a recording: unwinds its copies of stacks once, and writes a file that has plain call
 * chains in their place. That file holds none of the program's memory, and needs no binary for its
 * stacks.
 */
#pragma once

#include "base/error.h"
#include "base/pool.h"

struct seal_order {
	int spool, output; /* descriptors; see perfdata/spool.h */
	/* This process waited for perf and then became the command. What it did before is dropped.
	 */
	uint32_t command_pid;
	const char *kallsyms;		  /* a copy of /proc/kallsyms */
	const char *const *command_words; /* for the file's header; NULL ends them */
	bool removes_runtime_files;
};

struct error *seal_recording(struct pool *pool, const struct seal_order *order);
