#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "config.h"
#include "query/memo.h"
#include "server/cache/cache.h"
#include "server/process/detach.h"
#include "server/process/log.h"
#include "server/process/memory.h"
#include "server/process/options.h"
#include "server/process/sealing.h"
#include "server/process/server.h"
#include "server/process/systemd.h"
#include "source/cache.h"
#include "store/store.h"

enum {
	EXIT_TROUBLE = 2,
	THREAD_STACK_SIZE = 8 << 20
};

/* Or the first file opened would get what is meant for standard error. */
static void fill_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
}

/* The daemon must not depend on what the first client happened to pass on. */
static void prepare_process(void)
{
	pthread_attr_t threads;
	sigset_t stop;

	fill_standard_descriptors();
	/* With it, libdw would wait for servers on the network. */
	unsetenv("DEBUGINFOD_URLS");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* Until the server handles them, and so can remove its socket. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	pthread_attr_init(&threads);
	pthread_attr_setstacksize(&threads, THREAD_STACK_SIZE);
	pthread_setattr_default_np(&threads);
	pthread_attr_destroy(&threads);
}

/* What is cheapest to make again goes first. */
static bool reclaim_memory(void)
{
	return memo_reclaim() || source_cache_reclaim() || cache_evict();
}

/* Idle profiles may have half of the descriptors. The rest is for clients and for libraries. */
static void limit_descriptors(void)
{
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
		return;
	budget_configure_descriptors(descriptors.rlim_max / 2, cache_evict);
	descriptors.rlim_cur = descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &descriptors);
}

static struct error *start(const struct options *options, bool *is_taken)
{
	static struct listener listener;
	int inherited;

	prepare_process();
	limit_descriptors();
	TRY(systemd_take_socket(&inherited));
	if (options->detach && inherited >= 0)
		return error_new(ERROR_INVALID_PARAMS, "leave out --detach with socket activation");
	if (options->detach)
		TRY(detach_begin());
	budget_configure(options->max_memory ? options->max_memory : memory_default_budget(),
			 reclaim_memory);
	parallel_set_threads(options->threads);
	store_configure(options->store, options->max_store);
	TRY(listener_open(&listener, options->socket, inherited, is_taken));
	struct error *error = server_start(&listener, options->idle_timeout_ms);

	if (!error && options->detach && chdir("/") != 0)
		error = error_errno(errno, "cannot change to the root folder");
	if (error) {
		listener_close(&listener);
		return error;
	}
	if (options->detach)
		detach_finish(server_socket());
	log_start(options->detach);
	return NULL;
}

static int fail(struct error *error, bool is_fine)
{
	if (!is_fine)
		fprintf(stderr, "perfqd: %s\n", error->message);
	error_free(error);
	return is_fine ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
	if (argc > 1 && sealing_is_asked_for(argv + 1))
		return sealing_run(argv + 1) ? EXIT_SUCCESS : EXIT_TROUBLE;
	struct options options;
	bool is_taken = false;
	struct error *error = options_parse(argc, argv, &options);

	if (error)
		return fail(error, false);
	if (options.help || options.version) {
		if (options.help)
			options_print_help(stdout);
		else
			puts("perfqd " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	error = start(&options, &is_taken);
	if (error)
		return fail(error, options.detach && is_taken);
	/* Exit handlers would pull libraries from under a thread that is still at work. */
	if (!server_run())
		_exit(EXIT_SUCCESS);
	return EXIT_SUCCESS;
}
