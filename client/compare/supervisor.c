#include "client/compare/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/record/process.h"

/* Time for git and make to remove their half-written files. */
#define GRACE_SECONDS 1.0
#define POLL_MICROSECONDS 20000

/* Each program that ends leaves its children to this process, which is their subreaper. */
static void end_descendants(void)
{
	double deadline = seconds_now() + GRACE_SECONDS;

	while (process_signal_children(getpid(), seconds_now() < deadline ? SIGTERM : SIGKILL)) {
		usleep(POLL_MICROSECONDS);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
	}
}

/* Both processes see this. */
static struct interruption {
	atomic_bool is_awaited, has_come;
} * interruption;

static void ignore_signal(UNUSED int number)
{
}

void supervised_outlast_interrupt(void)
{
	/* Unlike SIG_IGN, a handler is not inherited by the programs that the work starts. */
	sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
		  NULL);
	interruption->is_awaited = true;
}

bool supervised_was_interrupted(void)
{
	return interruption->has_come;
}

/* Returns a status as waitpid gives it, in which a signal's number stands for death by it. */
static int await_end(pid_t worker, const sigset_t *signals)
{
	for (;;) {
		int number = sigwaitinfo(signals, NULL), status;

		if (number == SIGINT && interruption->is_awaited && !interruption->has_come) {
			interruption->has_come = true;
			process_signal_children(worker, SIGTERM);
		} else if (number > 0 && number != SIGCHLD)
			return W_EXITCODE(0, number);
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
			if (ended == worker)
				return status;
	}
}

static _Noreturn void do_work(const struct supervised *supervised, const sigset_t *mask)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	sigprocmask(SIG_SETMASK, mask, NULL);
	int status = supervised->work(supervised->context);

	output_flush();
	exit(status);
}

void supervise(const struct supervised *supervised)
{
	static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM};
	sigset_t signals, before;
	struct sigaction on_hangup;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&signals, numbers[i]);
	/* Under nohup the work goes on. */
	if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	interruption = mmap(NULL, sizeof(*interruption), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (interruption == MAP_FAILED)
		fail("cannot start a process: %s", strerror(errno));
	output_flush();
	pid_t worker = fork();

	if (worker == 0)
		do_work(supervised, &before);
	int status = worker > 0 ? await_end(worker, &signals) : W_EXITCODE(EXIT_ERROR, 0);

	if (worker < 0)
		complain(text_format("cannot start a process: %s", strerror(errno)));
	end_descendants();
	/* The signals stay blocked, so that a second Ctrl-C does not cut this short. */
	supervised->clean_up(supervised->context);
	process_exit_like(status);
}
