/* From a line to its reply, without a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "base/budget.h"
#include "server/rpc/params.h"
#include "server/rpc/request.h"
#include "server/rpc/schema.h"

static const char status_line[] = "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"status\"}";

/* The kind of the reply's error, or "result". Until the next call. */
static const char *answer(const char *line, size_t size)
{
	static char kind[64];
	/* A copy of the exact size, so that a sanitizer sees any read past the end. */
	char *copy = memcpy(malloc(size), line, size);
	struct request request;

	request_init(&request, copy, size);
	free(copy);
	struct message reply = request_answer(&request);
	cJSON *parsed = cJSON_ParseWithLength(reply.bytes, reply.size);

	assert_non_null(parsed);
	assert_ptr_equal(memchr(reply.bytes, '\n', reply.size), reply.bytes + reply.size - 1);
	const cJSON *data = params_get(params_get(parsed, "error"), "data");

	*stpncpy(kind, params_string(data, "kind", "result"), sizeof(kind) - 1) = '\0';
	cJSON_Delete(parsed);
	message_free(&reply);
	request_deinit(&request);
	return kind;
}

static void a_line_cut_anywhere_is_a_parse_error(UNUSED void **state)
{
	const char *line = "{\"jsonrpc\":\"2.0\",\"id\":-1.5e+3,\"method\":\"cancel\","
			   "\"params\":{\"id\":\"\\u00e9\\n\xc3\xa9\"}}";

	for (size_t size = 1; size < strlen(line); size++)
		assert_string_equal(answer(line, size), "parse-error");
	assert_string_equal(answer(line, strlen(line)), "result");
}

static void each_allocation_may_fail(UNUSED void **state)
{
	unsigned long nth = 0;
	const char *kind;

	do {
		budget_fail_at(++nth, 0);
		kind = answer(status_line, strlen(status_line));
		assert_int_equal(budget_used(), 0);
	} while (same_text(kind, "out-of-memory"));
	budget_fail_at(0, 0);
	assert_string_equal(kind, "result");
	assert_true(nth > 3);
}

static void a_spent_budget_still_gives_a_reply(UNUSED void **state)
{
	budget_configure(0, NULL);
	assert_string_equal(answer(status_line, strlen(status_line)), "out-of-memory");
	budget_configure(SIZE_MAX, NULL);
}

static void assert_enforceable(const cJSON *schema)
{
	assert_non_null(schema);
	for (const cJSON *rule = schema->child; rule; rule = rule->next) {
		const char *name = rule->string;

		if (!schema_knows_keyword(name))
			fail_msg("schema.c does not know the keyword %s", name);
		if (same_text(name, "$ref"))
			assert_enforceable(schema_find(rule->valuestring));
		if (same_text(name, "pattern"))
			assert_true(rule->valuestring[0] == '^' &&
				    !strpbrk(rule->valuestring + 1, "\\^$.|?*+()[]{}"));
		if (same_text(name, "items") || ends_with(name, "Properties"))
			assert_enforceable(rule);
		if (same_text(name, "allOf") || same_text(name, "properties"))
			for (const cJSON *part = rule->child; part; part = part->next)
				assert_enforceable(part);
	}
}

static void every_method_has_a_closed_schema_that_is_enforced(UNUSED void **state)
{
	size_t count;
	const struct method *const *methods = method_table(&count);

	schema_init();
	assert_true(count >= 8);
	for (size_t i = 0; i < count; i++) {
		const cJSON *schema = schema_of_params(methods[i]->name);

		assert_enforceable(schema);
		assert_true(cJSON_IsFalse(params_get(schema, "unevaluatedProperties")));
	}
}

#define ASSERT_WRITES(function, value, expected)                       \
	do {                                                           \
		SCRATCH_POOL(pool, NULL);                              \
		struct json_writer json = {.out.pool = pool};          \
		function(&json, NULL, value);                          \
		assert_string_equal(buffer_text(&json.out), expected); \
	} while (0)

static void numbers_keep_their_digits(UNUSED void **state)
{
	ASSERT_WRITES(json_uint, 0, "0");
	ASSERT_WRITES(json_uint, UINT64_MAX, "18446744073709551615");
	ASSERT_WRITES(json_int, INT64_MIN, "-9223372036854775808");
	ASSERT_WRITES(json_real, 9007199254740991.0, "9007199254740991");
	ASSERT_WRITES(json_real, -0.05, "-0.05");
	ASSERT_WRITES(json_real, 2.0 / 3, "0.666666667");
	ASSERT_WRITES(json_real, 9.9999999999, "10");
	ASSERT_WRITES(json_real, -1e-12, "0");
	ASSERT_WRITES(json_real, 1e20, "1e+20");
	ASSERT_WRITES(json_real, NAN, "null");
	ASSERT_WRITES(json_address, 0xffffffff81000000, "\"0xffffffff81000000\"");
}

#define BAD "\xef\xbf\xbd"

static void strings_are_escaped_and_made_valid(UNUSED void **state)
{
	ASSERT_WRITES(json_string, "a\"\\\n\x1b", "\"a\\\"\\\\\\n\\u001b\"");
	ASSERT_WRITES(json_string, "\xc3\xa9\xf0\x9f\x94\xa5", "\"\xc3\xa9\xf0\x9f\x94\xa5\"");
	ASSERT_WRITES(json_string, "\xe9t\xe2\x82", "\"" BAD "t" BAD BAD "\"");
	ASSERT_WRITES(json_string, "\xc0\xaf", "\"" BAD BAD "\"");
	ASSERT_WRITES(json_string, "\xed\xa0\x80", "\"" BAD BAD BAD "\"");
	ASSERT_WRITES(json_string, "\xf4\x90\x80\x80", "\"" BAD BAD BAD BAD "\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_cut_anywhere_is_a_parse_error),
		cmocka_unit_test(each_allocation_may_fail),
		cmocka_unit_test(a_spent_budget_still_gives_a_reply),
		cmocka_unit_test(every_method_has_a_closed_schema_that_is_enforced),
		cmocka_unit_test(numbers_keep_their_digits),
		cmocka_unit_test(strings_are_escaped_and_made_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
