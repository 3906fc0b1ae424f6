/* The daemon's command line, and the environment variables that stand in for it. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/error.h"

struct options {
	const char *socket; /* NULL for the default */
	bool detach, help, version;
	size_t max_memory, threads; /* 0 for the default */
	int64_t idle_timeout_ms;    /* 0 for never */
	char store[PATH_MAX];	    /* empty for none */
	uint64_t max_store;
};

struct error *options_parse(int argc, char **argv, struct options *out);
void options_print_help(FILE *stream);
