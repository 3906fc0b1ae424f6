/* Perl-style regular expressions, with a bound on what a match may cost. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

struct regex;

/* `what` names the parameter, for errors. */
struct error *regex_compile(struct pool *pool, const char *what, const char *pattern,
			    struct regex **out);
/* Whether it matches anywhere in the text. Unwinds with `limit-exceeded` if it costs too much. */
bool regex_matches(struct regex *regex, const char *text);
