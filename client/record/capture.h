/* Takes a program's output without ever making it wait, and keeps only the end of it. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Sees all of a program's output, in order and in pieces of any length. */
struct output_reader {
	void (*read)(void *context, const char *bytes, size_t length);
	void *context;
	/* If not NULL, this is set before each piece to when it was written, by the wall clock. */
	struct timespec *written;
};

struct capture {
	int fd;	     /* for the program to write to */
	size_t kept; /* how many of the last bytes stay */
	struct output_reader reader;
	off_t seen, dropped;
};

/* `reader.read` can be NULL. */
struct capture capture_open(size_t kept, struct output_reader reader);
/* Passes new output to the reader, and frees the memory of what is not kept. Call it often. */
void capture_drain(struct capture *capture);
/* Returns the end of the output, which NUL follows. */
const char *capture_close(struct capture *capture, size_t *length);
