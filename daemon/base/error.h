/*
 * A function that bad input can fail returns an error, NULL on success, and puts its result in its
 * last parameter. The caller owns the error. Faults that can strike anywhere are in guard.h.
 */
#pragma once

#include "base/common.h"
#include "proto/error_kind.h"

struct error {
	enum error_kind kind;
	const char *message; /* names the cause and, where there is one, the mend */
	bool is_permanent;   /* to try again cannot help, though the kind suggests that it might */
};

#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (tried_)                    \
			return tried_;         \
	} while (0)

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

struct error *error_new(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
/* "<text>: <strerror(number)>", of the kind that fits the number. */
struct error *error_errno(int number, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
/* "<text>: <cause's message>". Frees `cause`. */
struct error *error_wrap(struct error *cause, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
/* Sets `is_permanent`, which wrapping and copying keep, and returns the error. */
struct error *error_make_permanent(struct error *error) NEVER_NULL;
struct error *error_copy(const struct error *error) NEVER_NULL;
void error_free(struct error *error);

/* Whether a file failed to open for want of descriptors or memory, which says nothing of it. */
static inline bool error_is_shortage(const struct error *error)
{
	return error->kind == ERROR_LIMIT || error->kind == ERROR_MEMORY;
}
