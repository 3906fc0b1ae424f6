/* For tests of what must fail. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Frees the error, whose message must contain `text`. */
static inline void expect_error(struct error *error, enum error_kind kind, const char *text)
{
	if (!error)
		fail_msg("no error, where %s was due", error_kind_name(kind));
	else if (error->kind != kind || !strstr(error->message, text))
		fail_msg("%s: %s", error_kind_name(error->kind), error->message);
	error_free(error);
}
