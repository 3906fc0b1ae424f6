#include "tests/fuzz/rig.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "base/utf8.h"
#include "query/memo.h"
#include "server/cache/cache.h"
#include "server/process/clock.h"
#include "server/rpc/params.h"
#include "source/cache.h"
#include "symbols/registry.h"

enum {
	BUDGET = 256 << 20,
	/* New descriptors take the lowest free numbers. */
	WATCHED_DESCRIPTORS = 32,
	SETTLE_MS = 20000,
};

static char folder[] = "/tmp/perfq-rig-XXXXXX";
static int folder_fd;
static uint64_t idle_descriptors;

void rig_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}

static void run_script(const char *script)
{
	const char *arguments[] = {"sh", "-ec", script, "sh", folder, NULL};
	pid_t child;
	int status;

	REQUIRE(posix_spawnp(&child, "sh", NULL, NULL, (char **)arguments, environ) == 0);
	REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void remove_folder(void)
{
	run_script("rm -r \"$1\"");
}

static uint64_t open_descriptors(void)
{
	uint64_t set = 0;

	for (int fd = 0; fd < WATCHED_DESCRIPTORS; fd++)
		set |= (uint64_t)(fcntl(fd, F_GETFD) >= 0) << fd;
	return set;
}

static bool reclaim(void)
{
	return memo_reclaim() || source_cache_reclaim() || cache_evict();
}

void rig_start(void)
{
	REQUIRE(mkdtemp(folder));
	atexit(remove_folder);
	run_script("cd \"${srcdir:-.}\"; cp -R examples/old* examples/new* examples/*.h "
		   "tests/data/fuzz/reader/*.data \"$1\"; chmod -R u+w \"$1\"; "
		   "find \"$1\" -exec touch -t 202001010000 {} +");
	folder_fd = open(folder, O_PATH | O_CLOEXEC);
	setenv("HOME", folder, 1);
	budget_configure(BUDGET, reclaim);
	/* So that the nth poll or allocation is the same one each time. */
	parallel_set_threads(1);
	idle_descriptors = open_descriptors();
}

const char *rig_folder(void)
{
	return folder;
}

void rig_write(const char *name, const void *bytes, size_t size)
{
	static time_t version = 1600000000;
	struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++version}};
	int fd = openat(folder_fd, name + 1, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
	REQUIRE(ftruncate(fd, (off_t)size) == 0 && futimens(fd, times) == 0);
	close(fd);
}

static struct answer read_reply(const struct message *reply)
{
	struct answer answer = {strndup(reply->bytes, reply->size), ""};
	cJSON *root = cJSON_Parse(answer.text);
	const cJSON *error = params_get(root, "error");

	if (!root || strchr(answer.text, '\n') != answer.text + reply->size - 1 ||
	    !utf8_is_valid(reply->bytes, reply->size) || !error == !params_get(root, "result"))
		rig_fail("a malformed reply: %s", answer.text);
	if (error)
		snprintf(answer.kind, sizeof(answer.kind), "%s",
			 params_string(params_get(error, "data"), "kind", "none"));
	cJSON_Delete(root);
	return answer;
}

struct answer rig_answer(struct request *request)
{
	struct message reply = request_answer(request);
	struct answer answer = {0};

	REQUIRE(!request->id == !reply.size);
	if (reply.size)
		answer = read_reply(&reply);
	message_free(&reply);
	request_deinit(request);
	return answer;
}

void rig_request(struct request *request, const char *method, const char *members)
{
	char *line;
	int size = asprintf(&line, "{'jsonrpc':'2.0','id':1,'method':'%s','params':{%s}}", method,
			    members);

	REQUIRE(size > 0);
	for (char *quote = line; (quote = strchr(quote, '\''));)
		*quote = '"';
	request_init(request, line, (size_t)size);
	if (request->refusal)
		rig_fail("%s: %s", line, request->refusal->message);
	free(line);
}

struct answer rig_ask(const char *method, const char *members)
{
	struct request request;

	rig_request(&request, method, members);
	return rig_answer(&request);
}

/* A load's thread lets go of what it holds a moment after its request has been answered. */
void rig_settle(void)
{
	int64_t deadline = clock_ms() + SETTLE_MS;

	for (;;) {
		while (reclaim())
			continue;
		if (!cache_is_loading() && !budget_used() && !registry_usage().copied_bytes &&
		    open_descriptors() == idle_descriptors)
			return;
		if (clock_ms() > deadline)
			rig_fail("left behind: %zu bytes, %zu binaries, descriptors %#llx",
				 budget_used(), registry_usage().binaries,
				 (unsigned long long)(open_descriptors() ^ idle_descriptors));
		usleep(20);
	}
}
