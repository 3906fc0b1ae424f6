#include "server/process/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config.h"
#include "server/cache/cache.h"
#include "server/cache/idle_cleanup.h"
#include "server/cache/source_retention.h"
#include "server/net/client.h"
#include "server/net/loop.h"
#include "server/process/clock.h"
#include "server/process/limits.h"
#include "server/process/log.h"
#include "server/process/systemd.h"

enum {
	TICK_MS = 1000,
	ACCEPT_PAUSE_MS = 100,
	STOP_GRACE_MS = 500,
	STOP_DEADLINE_MS = 3000,
	/* What is on its way to the store may exist nowhere else. systemd kills after 90 seconds.
	 */
	STORE_GRACE_MS = 50000,
};

static struct {
	struct listener *listener;
	struct event *acceptable, *accept_pause, *tick;
	int spare_fd; /* given up for a moment, to turn a client away when descriptors run out */
	int64_t started_ms, active_ms, idle_timeout_ms, stopping_since_ms;
	bool is_stopping;
} server;

const char *server_socket(void)
{
	return server.listener ? server.listener->path.address.sun_path : NULL;
}

double server_uptime(void)
{
	return server.listener ? (double)(clock_ms() - server.started_ms) / 1000 : 0;
}

void server_note_activity(void)
{
	server.active_ms = clock_ms();
}

static void admit(int fd)
{
	uid_t peer;

	if (!socket_peer_is_self(fd, &peer))
		client_refuse(fd, error_new(ERROR_PERMISSION,
					    "this daemon serves only its owner, not uid %u; "
					    "start your own on another socket",
					    peer));
	else if (client_count() >= MAX_CLIENTS)
		client_refuse(fd, error_new(ERROR_LIMIT,
					    "the daemon has reached its limit of %d clients; "
					    "close some connections",
					    MAX_CLIENTS));
	else
		client_accept(fd);
}

static int accept_one(void)
{
	return accept4(server.listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

static bool turn_one_away(void)
{
	if (server.spare_fd >= 0)
		close(server.spare_fd);
	int fd = accept_one();

	if (fd >= 0)
		client_refuse(fd, error_new(ERROR_LIMIT,
					    "the daemon has reached its limit of file descriptors; "
					    "close some connections, or raise `ulimit -n`"));
	server.spare_fd = open("/", O_PATH | O_CLOEXEC);
	return fd >= 0;
}

static void on_acceptable(UNUSED evutil_socket_t listening, UNUSED short what, UNUSED void *unused)
{
	int fd = accept_one();

	if (fd >= 0) {
		admit(fd);
		return;
	}
	if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)
		return;
	if ((errno == EMFILE || errno == ENFILE) && turn_one_away())
		return;
	/* The socket stays readable, so to try again at once would spin. */
	event_del(server.acceptable);
	loop_set_timer(server.accept_pause, ACCEPT_PAUSE_MS);
}

static void resume_accepting(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *unused)
{
	event_add(server.acceptable, NULL);
}

void server_stop(const char *reason)
{
	if (!server.listener || server.is_stopping)
		return;
	log_line(LOG_INFO, "stopping: %s", reason);
	systemd_notify("STOPPING=1");
	server.is_stopping = true;
	server.stopping_since_ms = clock_ms();
	event_del(server.acceptable);
	event_del(server.accept_pause);
	listener_close(server.listener);
	client_dismiss_all();
	loop_set_timer(server.tick, 0);
}

static bool is_at_rest(void)
{
	return !client_count() && !cache_is_loading() && !idle_cleanup_is_running() &&
	       !source_retention_job_count();
}

static void go_on_stopping(void)
{
	int64_t elapsed = clock_ms() - server.stopping_since_ms;
	int64_t deadline = STOP_DEADLINE_MS + (source_retention_job_count() ? STORE_GRACE_MS : 0);

	source_retention_cancel_caching();
	if (elapsed > STORE_GRACE_MS)
		source_retention_cancel();
	if (is_at_rest() || elapsed > deadline)
		event_base_loopbreak(loop_base());
	else if (elapsed > STOP_GRACE_MS)
		client_cancel_all();
	loop_set_timer(server.tick, 1);
}

static void stay_reachable(void)
{
	if (listener_is_reachable(server.listener))
		return;
	event_del(server.acceptable);
	struct error *error = listener_restore(server.listener);

	if (error) {
		server_stop(error->message);
		error_free(error);
		return;
	}
	log_line(LOG_WARNING, "the socket was removed; listening on it again");
	event_assign(server.acceptable, loop_base(), server.listener->fd, EV_READ | EV_PERSIST,
		     on_acceptable, NULL);
	event_add(server.acceptable, NULL);
}

static bool has_idled_enough(void)
{
	int64_t idle = clock_ms() - server.active_ms;

	return server.idle_timeout_ms && !client_count() && idle >= server.idle_timeout_ms &&
	       !source_retention_job_count();
}

static void on_tick(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *unused)
{
	if (server.is_stopping) {
		go_on_stopping();
		return;
	}
	loop_set_timer(server.tick, TICK_MS);
	stay_reachable();
	if (has_idled_enough())
		server_stop("idle");
	if (!server.is_stopping)
		idle_cleanup_if_due(server.active_ms);
}

static void on_signal(evutil_socket_t number, UNUSED short what, UNUSED void *unused)
{
	server_stop(strsignal(number));
}

static bool handle_signals(void)
{
	static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
	sigset_t none;

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		struct sigaction inherited;

		/* As under nohup. */
		if (numbers[i] == SIGHUP && sigaction(SIGHUP, NULL, &inherited) == 0 &&
		    inherited.sa_handler == SIG_IGN)
			continue;
		struct event *event = evsignal_new(loop_base(), numbers[i], on_signal, NULL);

		if (!event || event_add(event, NULL) != 0)
			return false;
	}
	sigemptyset(&none);
	return pthread_sigmask(SIG_SETMASK, &none, NULL) == 0;
}

struct error *server_start(struct listener *listener, int64_t idle_timeout_ms)
{
	TRY(loop_init());
	server.listener = listener;
	server.idle_timeout_ms = idle_timeout_ms;
	server.started_ms = server.active_ms = clock_ms();
	server.spare_fd = open("/", O_PATH | O_CLOEXEC);
	server.acceptable =
		event_new(loop_base(), listener->fd, EV_READ | EV_PERSIST, on_acceptable, NULL);
	server.accept_pause = evtimer_new(loop_base(), resume_accepting, NULL);
	server.tick = evtimer_new(loop_base(), on_tick, NULL);
	if (!server.acceptable || !server.accept_pause || !server.tick || !handle_signals() ||
	    event_add(server.acceptable, NULL) != 0)
		return error_errno(errno, "cannot set up the event loop");
	loop_set_timer(server.tick, TICK_MS);
	return NULL;
}

bool server_run(void)
{
	log_line(LOG_INFO, "version %s, listening on %s", PACKAGE_VERSION, server_socket());
	systemd_notify("READY=1");
	event_base_dispatch(loop_base());
	return is_at_rest();
}
