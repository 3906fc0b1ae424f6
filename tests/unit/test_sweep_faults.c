/*
 * Cancels at each poll, and fails each allocation, of a load and of every query method. The request
 * gives that error or the right answer; asked again, the right answer; and it leaves nothing
 * behind.
 */
#include "tests/unit/expect_error.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/sanitizer.h"
#include "tests/fuzz/rig.h"

enum {
	MORE_THAN_ANY = 1000000,
	/* A lock that was left held stops the next request for ever. */
	DEADLOCK_SECONDS = 120,
	MAX_MEMBERS = 1024,
	/* Under a sanitizer pools have no chunks, and so there are thousands of allocations. */
	SANITIZED_TRIES = 40,
};

/* @ stands for the rig's folder. */
#define ONE(name) "'sides':[{'files':['@/" name ".data']}],'symfs':'@'"
#define PAIR(prefix)                                                                       \
	"'sides':[{'files':['@/" prefix "old.data']},{'files':['@/" prefix "new.data']}]," \
	"'symfs':'@','before':'@/old','after':'@/new'"

static const struct question {
	const char *method, *members;
} questions[] = {
	{"load", ONE("zstd")},
	{"load", ONE("system")},
	{"load", ONE("new")},
	{"info", ONE("group")},
	{"report", ONE("system") ",'children':true,'sort':['comm','dso','symbol']"},
	{"report", ONE("stacks") ",'children':true"},
	{"diff", PAIR("") ",'focus':'count_.*'"},
	{"diff", PAIR("calls-") ",'sort':['srcline']"},
	{"match", PAIR("calls-")},
	{"callchains", PAIR("calls-")},
	{"annotate", PAIR("calls-") ",'symbol':'find_entry'"},
	{"lines", PAIR("calls-") ",'source':'wordcount.c','callers':2"},
	{"streams", PAIR("branches-")},
	{"blocks", PAIR("branches-")},
	{"export", ONE("pipe") ",'format':'folded'"},
	{"export", ONE("calls-new") ",'format':'pprof'"},
	{"export", PAIR("calls-") ",'format':'html'"},
};

struct fault {
	const char *kind;
	void (*arm)(struct job *job, long nth);
	/* How many more chances it would have let pass. */
	long (*disarm)(struct job *job);
};

static void arm_cancel(struct job *job, long nth)
{
	job->polls_left = nth;
}

static long disarm_cancel(struct job *job)
{
	return job->polls_left;
}

static void arm_allocation(UNUSED struct job *job, long nth)
{
	budget_fail_at((unsigned long)nth, 0);
}

static long disarm_allocation(UNUSED struct job *job)
{
	for (long left = 1; left <= MORE_THAN_ANY; left++) {
		struct error *error = budget_charge(0);

		if (error) {
			error_free(error);
			return left;
		}
	}
	return 0;
}

static struct fault cancel = {"cancelled", arm_cancel, disarm_cancel};
static struct fault allocation = {"out-of-memory", arm_allocation, disarm_allocation};

static void expand(const char *members, char out[MAX_MEMBERS])
{
	for (; *members; members++)
		out = *members == '@' ? stpcpy(out, rig_folder()) : mempcpy(out, members, 1);
	*out = '\0';
}

static struct answer ask(const struct question *question, const struct fault *fault, long nth,
			 struct request *request)
{
	char members[MAX_MEMBERS];

	expand(question->members, members);
	rig_request(request, question->method, members);
	fault->arm(&request->job, nth);
	alarm(DEADLOCK_SECONDS);
	struct answer answer = rig_answer(request);
	/* It tells one load of a file from the next. */
	char *snapshot = strstr(answer.text, "\"snapshot\":\"");

	if (snapshot) {
		const char *rest = strchr(snapshot + strlen("\"snapshot\":\""), '"');

		memmove(snapshot, rest, strlen(rest) + 1);
	}
	return answer;
}

/* Only the files are loaded: the wait for a load polls as often as it happens to. */
static void start_afresh(const struct question *question)
{
	char members[MAX_MEMBERS];

	rig_settle();
	if (same_text(question->method, "load"))
		return;
	expand(question->members, members);
	strstr(members, "}]")[2] = '\0';
	stpcpy(stpcpy(stpcpy(strchr(members, '\0'), ",'symfs':'"), rig_folder()), "'");
	free(rig_ask("load", members).text);
}

static void sweep_question(const struct question *question, const struct fault *fault)
{
	struct request request;

	start_afresh(question);
	struct answer right = ask(question, fault, MORE_THAN_ANY, &request);
	long chances = MORE_THAN_ANY - fault->disarm(&request.job), struck = 0;
	long stride = SANITIZED && !getenv("PERFQ_SWEEP_ALL") ? 1 + chances / SANITIZED_TRIES : 1;

	if (right.kind[0])
		fail_msg("%s: %s", question->method, right.text);
	for (long nth = 1; nth <= chances; nth += stride) {
		start_afresh(question);
		struct answer first = ask(question, fault, nth, &request);
		struct answer second = ask(question, &allocation, 0, &request);
		bool failed = same_text(first.kind, fault->kind);
		bool first_is_wrong = !failed && !same_text(first.text, right.text);

		if (first_is_wrong || !same_text(second.text, right.text))
			fail_msg("%s, %s %s at %ld:\n%sin place of\n%s", question->method,
				 first_is_wrong ? "with" : "after", fault->kind, nth,
				 first_is_wrong ? first.text : second.text, right.text);
		struck += failed;
		free(first.text);
		free(second.text);
	}
	print_message("%s: %s %ld times, of %ld chances\n", question->method, fault->kind, struck,
		      chances);
	assert_true(struck > 0);
	free(right.text);
	rig_settle();
}

static void sweep_questions(void **state)
{
	for (size_t i = 0; i < COUNT_OF(questions); i++)
		sweep_question(&questions[i], *state);
}

struct load {
	struct pool *pool;
	const char *name;
	struct profile *profile;
};

static struct error *load_recording(void *argument)
{
	struct load *load = argument;
	struct recording *recording;

	load->pool = pool_create(NULL);
	TRY(recording_open(load->pool, pool_printf(load->pool, "%s/%s", rig_folder(), load->name),
			   &recording));
	return profile_load(load->pool, recording, &(struct symbol_options){.symfs = rig_folder()},
			    &load->profile);
}

/* 0 if the load was cancelled. */
static uint64_t count_samples(const char *name, long polls)
{
	struct job job = {.polls_left = polls};
	struct load load = {.name = name};
	struct error *error = job_run(&job, load_recording, &load);
	uint64_t samples = error ? 0 : profile_sample_count(load.profile);

	assert_true(error ? error->kind == ERROR_CANCELLED : samples && !job.cancelled);
	error_free(error);
	pool_destroy(load.pool);
	rig_settle();
	return samples;
}

/* A load has a job of its own, whose polls a request does not count. */
static void a_load_is_cancelled_at_each_poll(UNUSED void **state)
{
	static const char *const names[] = {"new.data",	   "pipe.data",	  "zstd.data",
					    "system.data", "stacks.data", "group.data"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		uint64_t right = count_samples(names[i], 0);
		long nth = 1;

		alarm(DEADLOCK_SECONDS);
		for (; !count_samples(names[i], nth); nth++)
			assert_int_equal(count_samples(names[i], 0), right);
		assert_true(nth > 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_load_is_cancelled_at_each_poll),
		{"a_query_is_cancelled_at_each_poll", sweep_questions, .initial_state = &cancel},
		{"each_allocation_fails", sweep_questions, .initial_state = &allocation},
	};

	rig_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
