#include "query/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "base/guard.h"
#include "base/job.h"

enum {
	MAX_PATTERN = 16384,
	MAX_STEPS = 1000000,
	MAX_HEAP_KIB = 16384,
	MAX_SECONDS = 5
};

struct regex {
	const char *what;
	pcre2_code *code;
	pcre2_match_data *data;
	pcre2_match_context *limits;
	unsigned long matches;
	time_t deadline; /* in this thread's CPU time */
};

static void release(void *argument)
{
	struct regex *regex = argument;

	pcre2_match_context_free(regex->limits);
	pcre2_match_data_free(regex->data);
	pcre2_code_free(regex->code);
}

static time_t cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec;
}

struct error *regex_compile(struct pool *pool, const char *what, const char *pattern,
			    struct regex **out)
{
	struct regex *regex = pool_new(pool, struct regex);
	PCRE2_UCHAR reason[256];
	PCRE2_SIZE offset;
	int status;

	if (strlen(pattern) > MAX_PATTERN)
		return error_new(ERROR_LIMIT,
				 "%s is longer than the limit of %d bytes for a regular expression",
				 what, MAX_PATTERN);
	pool_defer(pool, release, regex);
	regex->what = what;
	regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_NEVER_UTF,
				    &status, &offset, NULL);
	if (!regex->code) {
		pcre2_get_error_message(status, reason, sizeof(reason));
		return error_new(ERROR_INVALID_PARAMS,
				 "%s `%s` is not a valid regular expression: %s, at offset %zu",
				 what, pattern, reason, offset);
	}
	regex->data = pcre2_match_data_create(1, NULL);
	regex->limits = pcre2_match_context_create(NULL);
	if (!regex->data || !regex->limits)
		return error_new(ERROR_MEMORY, "out of memory for a regular expression");
	pcre2_set_match_limit(regex->limits, MAX_STEPS);
	pcre2_set_heap_limit(regex->limits, MAX_HEAP_KIB);
	regex->deadline = cpu_seconds() + MAX_SECONDS;
	*out = regex;
	return NULL;
}

bool regex_matches(struct regex *regex, const char *text)
{
	int status = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
				 regex->data, regex->limits);
	bool too_slow = ++regex->matches % 64 == 0 && cpu_seconds() > regex->deadline;

	job_poll();
	if (too_slow || (status < 0 && status != PCRE2_ERROR_NOMATCH))
		guard_raise(
			error_new(ERROR_LIMIT,
				  "the regular expression of %s costs more than the limit of %d "
				  "steps for a name, or %d seconds in all; avoid nested repeats",
				  regex->what, MAX_STEPS, MAX_SECONDS));
	return status >= 0;
}
