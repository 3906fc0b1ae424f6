#include "client/compare/workload/server.h"

#include <poll.h>
#include <sys/wait.h>

#include "client/compare/workload/listeners.h"
#include "client/compare/workload/pattern.h"
#include "client/io/progress.h"
#include "client/record/keeper.h"

#define MOST_SECONDS_TO_START 120
#define MOST_SECONDS_TO_STOP 5
/* A server can open a port for its health checks before the one for the load. */
#define SECONDS_FOR_MORE_PORTS 0.5
#define MILLISECONDS_BETWEEN_LOOKS 20

struct session {
	const struct server *server;
	struct launch load;
	struct transcript *transcript;
	struct keeper *keeper;	/* the server's */
	double deadline;	/* for it to be ready */
	struct recorded run;	/* of the load */
	const char *ended_when; /* if the server ended by itself: "during the load" */
};

static bool is_alive(const struct session *session)
{
	capture_drain(&session->keeper->process.errors);
	return kill(session->keeper->command, 0) == 0;
}

/* Asks first, and kills what is left after some seconds. */
static void stop(struct keeper *keeper)
{
	double deadline = seconds_now() + MOST_SECONDS_TO_STOP;
	bool has_asked = false;

	for (; !process_poll(&keeper->process); has_asked = true) {
		size_t count;

		if (has_asked && seconds_now() < deadline)
			continue;
		const struct child_process *processes =
			process_list_descendants(keeper->process.pid, &count);

		for (size_t i = 0; i < count; i++)
			kill(processes[i].pid, has_asked ? SIGKILL : SIGTERM);
	}
}

/* Runs a command to its end, unless the server ends first or the deadline passes. */
static struct recorded run_beside_server(const struct session *session, const struct launch *launch,
					 double deadline)
{
	struct keeper keeper = keeper_start(launch, OUTPUT_WITH_ERRORS);
	struct keeper_report report = {.status = W_EXITCODE(STATUS_CANNOT_START, 0)};
	const char *output;

	keeper_release(&keeper);
	while (!process_poll(&keeper.process))
		if (!is_alive(session) || (deadline > 0 && seconds_now() > deadline))
			stop(&keeper);
	keeper_finish(&keeper, &report, &output);
	return (struct recorded){
		.status = report.status, .output = output, .seconds = report.seconds};
}

static bool load_names_one(const struct session *session, const struct listeners *listeners)
{
	const char *load = command_line_shown(session->load.words);

	for (size_t i = 0; i < listeners->count; i++)
		if (strstr(load, listeners->places[i]))
			return true;
	return false;
}

static bool await_listening(const struct session *session)
{
	double last_opening = 0;

	for (size_t count = 0; is_alive(session) && seconds_now() < session->deadline;
	     poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS)) {
		SCRATCH_ARENA();
		struct listeners listeners = listeners_below(session->keeper->process.pid);

		if (listeners.count != count)
			last_opening = seconds_now();
		count = listeners.count;
		if (load_names_one(session, &listeners) ||
		    (count && seconds_now() > last_opening + SECONDS_FOR_MORE_PORTS))
			return true;
	}
	return false;
}

static bool await_ready_command(struct session *session)
{
	struct launch probe = {COMMAND_LINE("/bin/sh", "-c", session->server->ready),
			       session->load.folder, .environment = session->load.environment};

	for (; is_alive(session) && seconds_now() < session->deadline;
	     poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS)) {
		session->run = run_beside_server(session, &probe, session->deadline);
		if (session->run.status == 0)
			return true;
		if (WIFEXITED(session->run.status) &&
		    WEXITSTATUS(session->run.status) == STATUS_CANNOT_START) {
			session->run.problem =
				text_format("the command of --ready, `%s`, cannot be run",
					    session->server->ready);
			break;
		}
	}
	return false;
}

/* Another program that answered the load would make both sides look alike. */
static const char *find_impostor(const struct session *session)
{
	struct listeners listeners = listeners_below(session->keeper->process.pid);

	if (!listeners.count)
		return "the server listens on no socket, so it did not take the load; its port may "
		       "be taken";
	return listeners.shared_port
		       ? text_format(
				 "the port %s is taken: another program listens on it beside the "
				 "server, and would get part of the load",
				 listeners.shared_port)
		       : NULL;
}

static void put_under_load(struct session *session)
{
	const char *ready = session->server->ready;

	if (!(ready ? await_ready_command(session) : await_listening(session))) {
		if (!is_alive(session))
			session->ended_when = "before it was ready";
		else if (!session->run.problem)
			session->run.problem = text_format(
				ready ? "the command of --ready did not succeed within %d seconds"
				      : "the server did not listen within %d seconds",
				MOST_SECONDS_TO_START);
		return;
	}
	session->load.reader = transcript_open(session->transcript, session->load.reader);
	session->run = run_beside_server(session, &session->load, 0);
	session->transcript->end = nanoseconds_now();
	session->run.problem = find_impostor(session);
	if (!is_alive(session))
		session->ended_when = "during the load";
}

static void attend(void *context, struct keeper *keeper)
{
	struct session *session = context;

	session->keeper = keeper;
	session->deadline = seconds_now() + MOST_SECONDS_TO_START;
	put_under_load(session);
	stop(keeper);
}

static const char *ending_text(const struct session *session, const struct recorded *served)
{
	const char *command = session->server->command;

	if (pattern_match("(?i)address (?:already )?in use|EADDRINUSE", served->output,
			  &(struct match){0}))
		return text_format("the server, `%s`, cannot listen, as its port is taken",
				   command);
	if (served->status == 0)
		return text_format("the server, `%s`, ended %s; it must stay in the foreground",
				   command, session->ended_when);
	return text_format("the server, `%s`, %s, %s", command, process_ending(served->status),
			   session->ended_when);
}

struct recorded server_run(const struct server *server, const struct perf_plan *plan,
			   const struct launch *load, const char *path,
			   struct transcript *transcript)
{
	struct launch launch = {COMMAND_LINE("/bin/sh", "-c", server->command), load->folder,
				.environment = load->environment};
	struct session session = {server, *load, transcript, .run.output = ""};

	transcript_open(transcript, load->reader);
	struct recorded served =
		recording_make_while(plan, &launch, path, (struct attendant){attend, &session});

	if (served.problem)
		return served;
	if (session.ended_when)
		return (struct recorded){.status = served.status,
					 .output = served.output,
					 .problem = ending_text(&session, &served)};
	if (session.run.problem && !*session.run.output)
		session.run.output = served.output;
	session.run.switches = served.switches;
	session.run.peak_memory = served.peak_memory;
	return session.run;
}
