#include "client/record/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/record/environment.h"
#include "client/record/stack_pages.h"

/* The command's variables travel under this prefix, or one like LD_PRELOAD would act on the keeper.
 */
#define VARIABLE_PREFIX "PERFQ_FOR_COMMAND_"
/* What outlives a command gets this long to end, and twice the command's own time more. */
#define LEAST_PATIENCE_SECONDS 10
/* A program that has just started gets its stack touched soon, and later ones at this pace. */
#define FIRST_PAUSE_NS 1000000L
#define LONGEST_PAUSE_NS 50000000L
#define PARENT_DIED SIGRTMIN

static const char *const *environment_for_keeper(const struct launch *launch)
{
	struct command_line variables = {0};

	command_line_extend(&variables, environment_list(NULL));
	for (const char *const *entry = environment_list(launch->environment); *entry; entry++)
		command_line_add(&variables, text_format(VARIABLE_PREFIX "%s", *entry));
	return variables.words;
}

static char **environment_for_command(void)
{
	char **variables = NULL;
	size_t count = 0;

	for (char **entry = environ; *entry; entry++)
		if (starts_with(*entry, VARIABLE_PREFIX))
			*APPEND(variables, count) = *entry + strlen(VARIABLE_PREFIX);
	*APPEND(variables, count) = NULL;
	return variables;
}

static bool receive(int socket, void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(recv(socket, message, size, MSG_WAITALL)) == (ssize_t)size;
}

struct keeper keeper_start(const struct launch *launch, enum output_use use)
{
	struct launch own = *launch;
	struct command_line line = {0};
	int ends[2] = {-1, -1};

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
		fcntl(ends[1], F_SETFD, 0);
	command_line_add(&line, "/proc/self/exe", KEEPER_ARGUMENT, text_format("%d", ends[1]),
			 use == OUTPUT_INHERIT ? "leave" : "end");
	command_line_extend(&line, launch->words);
	own.words = line.words;
	own.environment = environment_for_keeper(launch);
	struct keeper keeper = {process_begin(&own, use), ends[0], 0};

	close(ends[1]);
	receive(keeper.socket, &keeper.command, sizeof(keeper.command));
	return keeper;
}

void keeper_release(struct keeper *keeper)
{
	send(keeper->socket, "", 1, MSG_NOSIGNAL);
}

bool keeper_finish(struct keeper *keeper, struct keeper_report *report, const char **output)
{
	shutdown(keeper->socket, SHUT_WR);
	*output = process_finish(&keeper->process).errors;
	bool has_report = recv(keeper->socket, report, sizeof(*report), MSG_DONTWAIT) ==
			  (ssize_t)sizeof(*report);

	close(keeper->socket);
	return has_report;
}

/* The rest runs in the keeper. */

static _Noreturn void become_command(int socket, char **words, const sigset_t *mask, double *start)
{
	char go;

	environ = environment_for_command();
	if (!receive(socket, &go, 1))
		_exit(EXIT_ERROR);
	sigprocmask(SIG_SETMASK, mask, NULL);
	*start = seconds_now();
	execvp(*words, words);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", *words, strerror(errno));
	_exit(STATUS_CANNOT_START);
}

/* Returns whether any child is left. *command becomes 0 once it has ended. */
static bool reap(pid_t *command, int *command_status)
{
	pid_t ended;

	for (int status; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
		if (ended == *command) {
			*command = 0;
			*command_status = status;
		}
	return ended == 0;
}

static void await_command(pid_t command, pid_t parent, const sigset_t *signals, const double *start,
			  struct keeper_report *report)
{
	struct process_peaks peaks = {0};
	struct descendants descendants = {{command}, 1, command};
	struct timespec pause = {.tv_nsec = FIRST_PAUSE_NS};

	while (reap(&command, &report->status) && command) {
		siginfo_t signal;
		int number = sigtimedwait(signals, &signal, &pause);

		if (number < 0 && *start > 0) {
			stack_pages_touch(&descendants);
			process_peaks_look(&peaks, &descendants);
			pause.tv_nsec = LESSER(2 * pause.tv_nsec, LONGEST_PAUSE_NS);
		}
		if (number < 0 || number == SIGCHLD)
			continue;
		if (getppid() != parent) {
			process_end_descendants();
			_exit(EXIT_ERROR);
		}
		/* What comes from the terminal has reached the command already. */
		if (signal.si_code == SI_USER && signal.si_pid == parent)
			kill(command, signal.si_signo);
	}
	process_peaks_write(&peaks, report->process_peaks);
}

/* Returns whether all have ended. A signal that asks for the end cuts the wait short. */
static bool await_orphans(double seconds, const sigset_t *signals)
{
	double deadline = seconds_now() + seconds;

	while (reap(&(pid_t){0}, &(int){0})) {
		int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = 1});

		if (seconds_now() > deadline ||
		    (number > 0 && number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2))
			return false;
	}
	return true;
}

static void name_straggler(struct keeper_report *report)
{
	size_t count;
	const struct child_process *children = process_list_children(getpid(), &count);

	snprintf(report->straggler, sizeof(report->straggler), "%s", count ? children->name : "");
}

void keeper_main(char **arguments)
{
	if (!arguments[0] || !arguments[1] || !arguments[2])
		fail(KEEPER_ARGUMENT " is for perfq's own use");
	int socket = (int)strtol(arguments[0], NULL, 10);
	double *start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t signals = process_passed_signals(), before;
	pid_t parent = getppid(), command = -1;
	struct keeper_report report = {0};
	struct rusage usage = {0};

	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, PARENT_DIED);
	sigprocmask(SIG_BLOCK, &signals, &before);
	prctl(PR_SET_NAME, "perfq");
	prctl(PR_SET_PDEATHSIG, PARENT_DIED);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (start == MAP_FAILED || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0 ||
	    (command = fork()) < 0)
		fail("cannot start %s: %s", arguments[2], strerror(errno));
	if (command == 0)
		become_command(socket, arguments + 2, &before, start);
	send(socket, &command, sizeof(command), MSG_NOSIGNAL);
	await_command(command, parent, &signals, start, &report);
	if (*start == 0)
		_exit(EXIT_ERROR);
	/* What a killed command leaves behind is not worth waiting for. */
	report.patience = WIFSIGNALED(report.status)
				  ? 0
				  : LEAST_PATIENCE_SECONDS + 2 * (seconds_now() - *start);
	if (report.patience > 0 && !await_orphans(report.patience, &signals))
		name_straggler(&report);
	report.seconds = seconds_now() - *start;
	if (same_text(arguments[1], "end") && reap(&(pid_t){0}, &(int){0}))
		process_end_descendants();
	getrusage(RUSAGE_CHILDREN, &usage);
	report.switches = (double)(usage.ru_nvcsw + usage.ru_nivcsw);
	report.page_faults = (double)(usage.ru_minflt + usage.ru_majflt);
	report.peak_memory = (uint64_t)usage.ru_maxrss * 1024;
	send(socket, &report, sizeof(report), MSG_NOSIGNAL);
	_exit(EXIT_SUCCESS);
}
