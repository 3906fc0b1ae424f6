#include "server/process/sealing.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/job.h"
#include "perfdata/spool.h"
#include "profile/seal/seal.h"

struct filter {
	struct pool *pool;
	char *const *arguments;
};

bool sealing_is_asked_for(char *const *arguments)
{
	return same_text(arguments[0], "--spool") ||
	       (same_text(arguments[0], "--seal") && arguments[1] && arguments[2] && arguments[3]);
}

static struct error *run_filter(void *argument)
{
	struct filter *filter = argument;
	char *const *arguments = filter->arguments;

	filter->pool = pool_create(NULL);
	if (same_text(arguments[0], "--spool"))
		return spool_fill(filter->pool, STDIN_FILENO, STDOUT_FILENO);
	return seal_recording(filter->pool,
			      &(struct seal_order){STDIN_FILENO, STDOUT_FILENO,
						   (uint32_t)strtoul(arguments[1], NULL, 10),
						   arguments[2], (const char *const *)arguments + 4,
						   same_text(arguments[3], "remove")});
}

bool sealing_run(char *const *arguments)
{
	struct filter filter = {.arguments = arguments};
	struct job job = {0};

	/* With it, libdw would wait for servers on the network. */
	unsetenv("DEBUGINFOD_URLS");
	signal(SIGXFSZ, SIG_IGN);

	struct error *error = job_run(&job, run_filter, &filter);

	pool_destroy(filter.pool);
	if (!error)
		return true;
	fprintf(stderr, "%s\n", error->message);
	error_free(error);
	return false;
}
