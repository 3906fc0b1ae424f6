/* Each line of the input is a request. The recordings that they can name are the rig's. */
#include <stdlib.h>

#include "tests/fuzz/target.h"

enum {
	MAX_LINES = 4
};

/* These need a connection and an event loop, or end the daemon. */
static bool is_left_out(const struct method *method)
{
	return same_text(method->name, "shutdown") || ends_with(method->name, "watch");
}

static void answer_line(const char *line, size_t size)
{
	/* A copy of the exact size, so that a read past the end is seen. */
	char *copy = memcpy(malloc(size), line, size);
	struct request request;

	request_init(&request, copy, size);
	free(copy);
	if (request.method && is_left_out(request.method))
		request_deinit(&request);
	else
		free(rig_answer(&request).text);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	const char *at = (const char *)bytes;

	for (int line = 0; line < MAX_LINES && size; line++) {
		const char *newline = memchr(at, '\n', size);
		size_t length = newline ? (size_t)(newline - at) + 1 : size;

		answer_line(at, length);
		at += length;
		size -= length;
	}
}
