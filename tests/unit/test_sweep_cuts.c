/* A recording that is cut at any length gives a clear error, or the samples before the cut. */
#include "tests/unit/expect_error.h"

#include <stdlib.h>

#include "server/rpc/params.h"
#include "symbols/symbol_list.h"
#include "tests/fuzz/rig.h"

enum {
	SAMPLES = 6
};

struct outcome {
	int samples;
	bool is_complete;
};

static struct outcome read_cut(struct text whole, size_t size)
{
	SCRATCH_POOL(pool, NULL);
	struct outcome outcome = {0};

	rig_write("/cut", whole.at, size);
	struct answer answer =
		rig_ask("report", pool_printf(pool, "'sides':[{'files':['%s/cut']}],'symfs':'%s'",
					      rig_folder(), rig_folder()));
	cJSON *reply = cJSON_Parse(answer.text);
	const cJSON *result = params_get(reply, "result");

	if (result) {
		outcome.samples =
			params_get(params_get(result, "sides")->child, "samples")->valueint;
		outcome.is_complete = !strstr(answer.text, "\"code\":\"truncated\"");
	} else if (!strstr("not-perf-data corrupt-file no-samples", answer.kind)) {
		fail_msg("cut at %zu: %s", size, answer.text);
	}
	cJSON_Delete(reply);
	free(answer.text);
	return outcome;
}

/* A pipe does not say how long it is, so a cut between two of its records cannot show. */
static void cut_at_every_length(const char *name, int unnoticed_cuts)
{
	static char bytes[4096];
	struct pool *pool = pool_create(NULL);
	struct text read =
		text_of_file(pool, pool_printf(pool, "%s/%s", rig_folder(), name), sizeof(bytes));
	struct text whole = {bytes, mempcpy(bytes, read.at, text_size(read))};
	int samples = 0;

	pool_destroy(pool);
	for (size_t size = 0; size < text_size(whole); size++) {
		struct outcome outcome = read_cut(whole, size);

		if (outcome.samples < samples || outcome.samples > SAMPLES)
			fail_msg("cut at %zu: %d samples, after %d", size, outcome.samples,
				 samples);
		if (outcome.is_complete && unnoticed_cuts-- == 0)
			fail_msg("cut at %zu: no warning", size);
		samples = outcome.samples;
		rig_settle();
	}
	struct outcome outcome = read_cut(whole, text_size(whole));

	assert_int_equal(outcome.samples, SAMPLES);
	assert_true(outcome.is_complete);
	rig_settle();
}

static void a_file_is_cut(UNUSED void **state)
{
	cut_at_every_length("calls-new.data", 0);
}

static void a_compressed_file_is_cut(UNUSED void **state)
{
	cut_at_every_length("zstd.data", 0);
}

static void a_pipe_is_cut(UNUSED void **state)
{
	cut_at_every_length("pipe.data", 10);
}

static void a_compressed_pipe_is_cut(UNUSED void **state)
{
	cut_at_every_length("zstd-pipe.data", 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_cut),
		cmocka_unit_test(a_compressed_file_is_cut),
		cmocka_unit_test(a_pipe_is_cut),
		cmocka_unit_test(a_compressed_pipe_is_cut),
	};

	rig_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
