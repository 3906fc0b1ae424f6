/* The client's connection, with the test in the daemon's place at the other end of a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/socket.h>
#include <unistd.h>

/* cmocka has a macro of this name. */
#undef fail

#include "client/io/output.h"
#include "client/rpc/connection.h"

static struct connection *connection;
static int daemon_end;

static int connect_pair(UNUSED void **state)
{
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	/* No socket can be made here, so a second connection fails without starting a daemon. */
	connection = connection_create("/dev/null/socket");
	connection_adopt(connection, ends[0]);
	daemon_end = ends[1];
	return 0;
}

static int close_pair(UNUSED void **state)
{
	connection_destroy(connection);
	close(daemon_end);
	return 0;
}

static void say(const char *text)
{
	assert_int_equal(write(daemon_end, text, strlen(text)), strlen(text));
}

static cJSON *next_message(void)
{
	cJSON *message;

	while (!(message = connection_receive(connection)))
		connection_poll(connection, NULL, 0, -1);
	return message;
}

static void replies_come_in_any_order_and_in_pieces(UNUSED void **state)
{
	unsigned first = connection_send(connection, "diff", NULL);
	unsigned second = connection_send(connection, "lines", NULL);

	say(text_format("{\"id\":%u,\"result\":{}}\n{\"id\":%u,", second, first));
	assert_int_equal(message_id(next_message()), second);
	assert_null(connection_receive(connection));
	say("\"result\":{}}\n");
	assert_int_equal(message_id(next_message()), first);
}

static void a_cancelled_request_is_not_answered(UNUSED void **state)
{
	char heard[512] = "";

	connection_cancel(connection, connection_send(connection, "diff", NULL));
	assert_true(read(daemon_end, heard, sizeof(heard) - 1) > 0);
	assert_non_null(strstr(heard, "\"method\":\"cancel\",\"params\":{\"id\":1}}\n"));
	say("{\"id\":1,\"result\":{}}\n{\"method\":\"changed\"}\n");
	assert_true(message_is_notification(next_message(), "changed"));
}

static void a_large_request_does_not_block(UNUSED void **state)
{
	size_t length = (size_t)4 << 20, heard = 0;
	cJSON *params = cJSON_CreateObject();
	char block[65536];

	json_set_text(params, "text", memset(memory_get(length + 1), 'x', length));
	connection_send(connection, "lines", params);
	for (ssize_t got = 0; !got || block[got - 1] != '\n'; heard += (size_t)got) {
		connection_poll(connection, NULL, 0, 0);
		got = read(daemon_end, block, sizeof(block));
		assert_true(got > 0);
	}
	assert_in_range(heard, length, length + 100);
}

static void a_lost_daemon_fails_what_is_in_flight(UNUSED void **state)
{
	unsigned answered = connection_send(connection, "diff", NULL);
	unsigned lost = connection_send(connection, "diff", NULL);

	say(text_format("{\"id\":%u,\"result\":{}}\n", answered));
	shutdown(daemon_end, SHUT_RDWR);
	assert_null(message_error_kind(next_message()));
	const cJSON *reply = next_message();

	assert_int_equal(message_id(reply), lost);
	assert_string_equal(message_error_kind(reply), KIND_DISCONNECTED);
	assert_true(message_is_notification(next_message(), KIND_DISCONNECTED));
	assert_false(connection_is_open(connection));
	connection_send(connection, "diff", NULL);
	assert_string_equal(message_error_kind(next_message()), KIND_NO_DAEMON);
}

static void a_refusal_without_an_id_answers_every_request(UNUSED void **state)
{
	connection_send(connection, "diff", NULL);
	connection_send(connection, "diff", NULL);
	say("{\"id\":null,\"error\":{\"data\":{\"kind\":\"limit-exceeded\"}}}\n");
	for (unsigned id = 1; id <= 2; id++) {
		const cJSON *reply = next_message();

		assert_int_equal(message_id(reply), id);
		assert_string_equal(message_error_kind(reply), "limit-exceeded");
	}
}

static void render_then_fail(UNUSED void *context)
{
	output_paragraph(STYLE_BOLD, "one two three", 0, output_width());
	fail("no %s", "samples");
}

static void output_and_failures_can_be_kept(UNUSED void **state)
{
	SCRATCH_ARENA();
	struct output_buffer buffer = {.width = 8};

	output_redirect(&buffer);
	const char *failure = fail_catch(render_then_fail, NULL);

	output_redirect(NULL);
	assert_string_equal(failure, "no samples");
	assert_string_equal(builder_text(&buffer.text), "one two\nthree\n");
}

int main(void)
{
#define WITH_PAIR(test) cmocka_unit_test_setup_teardown(test, connect_pair, close_pair)
	const struct CMUnitTest tests[] = {
		WITH_PAIR(replies_come_in_any_order_and_in_pieces),
		WITH_PAIR(a_cancelled_request_is_not_answered),
		WITH_PAIR(a_large_request_does_not_block),
		WITH_PAIR(a_lost_daemon_fails_what_is_in_flight),
		WITH_PAIR(a_refusal_without_an_id_answers_every_request),
		cmocka_unit_test(output_and_failures_can_be_kept),
	};

	json_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
