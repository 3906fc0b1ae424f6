/* For tests that need a program. */
#pragma once

#include "tests/unit/expect_error.h"

#include <stdlib.h>

/* CI installs every program and sets PERFQ_STRICT, so there a missing one is a failure. */
static inline void skip_for_lack_of(const char *program)
{
	const char *strict = getenv("PERFQ_STRICT");

	if (strict && *strict)
		fail_msg("needs the program %s", program);
	print_message("needs the program %s\n", program);
	skip();
}
