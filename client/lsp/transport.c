#include "client/lsp/transport.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "client/base/byte_queue.h"
#include "client/base/memory.h"
#include "client/io/files.h"

#define LENGTH_FIELD "Content-Length:"
#define READ_BYTES ((size_t)256 << 10)
#define LONGEST_HEADER ((size_t)8 << 10)
#define LONGEST_BODY ((size_t)256 << 20)

static struct byte_queue input, output;
/* After a broken message, the bytes up to the next header belong to the same mistake. */
static bool is_out_of_step;

void transport_prepare_poll(struct pollfd states[TRANSPORT_DESCRIPTORS])
{
	states[0] = (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
	states[1] = (struct pollfd){.fd = STDOUT_FILENO, .events = output.length ? POLLOUT : 0};
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static bool write_output(void)
{
	struct pollfd state = {.fd = STDOUT_FILENO, .events = POLLOUT};

	while (output.length && poll(&state, 1, 0) > 0) {
		ssize_t written = write(STDOUT_FILENO, byte_queue_front(&output),
					LESSER(output.length, PIPE_BUF));

		if (written < 0)
			return errno == EINTR || errno == EAGAIN;
		byte_queue_drop(&output, (size_t)written);
	}
	return true;
}

bool transport_transfer(const struct pollfd states[TRANSPORT_DESCRIPTORS])
{
	if (states[1].revents & ~POLLOUT || !write_output())
		return false;
	if (!states[0].revents)
		return true;
	ssize_t got = read(STDIN_FILENO, byte_queue_reserve(&input, READ_BYTES), READ_BYTES);

	input.length += (size_t)GREATER(got, 0);
	return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

void transport_drain(void)
{
	if (output.length)
		file_write_all(STDOUT_FILENO, byte_queue_front(&output), output.length);
	byte_queue_clear(&output);
}

/* The code unit of a \uXXXX escape, or -1 if the text does not begin with one. */
static long escaped_unit(const char *text)
{
	if (!starts_with(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
		return -1;
	return strtol((char[]){text[2], text[3], text[4], text[5], '\0'}, NULL, 16);
}

/*
 * An editor's buffer can hold NULs and halves of surrogate pairs. cJSON would cut the text at the
 * first and refuse the second, so each becomes U+FFFD, which is as wide in UTF-16.
 */
static void replace_unparsable_escapes(char *body)
{
	for (char *at = body; (at = strchr(at, '\\')) && at[1]; at += 2) {
		long unit = escaped_unit(at);

		if (unit >> 10 == 0x36 && escaped_unit(at + 6) >> 10 == 0x37)
			at += 6;
		else if (unit == 0 || unit >> 11 == 0x1b)
			for (int i = 0; i < 4; i++)
				at[2 + i] = "fffd"[i];
	}
}

static const char *find_length_field(const char *bytes, size_t size)
{
	size_t length = strlen(LENGTH_FIELD);

	for (size_t i = 0; i + length <= size; i++)
		if (strncasecmp(bytes + i, LENGTH_FIELD, length) == 0)
			return bytes + i;
	return NULL;
}

static void skip_broken(size_t size, const char *problem)
{
	byte_queue_drop(&input, size);
	if (!is_out_of_step)
		transport_refuse(NULL, JSON_RPC_PARSE_ERROR, problem);
	is_out_of_step = true;
}

/* Reads the header that ends at `size`. Returns the length of the body, or -1. */
static long body_length(size_t size)
{
	const char *field = find_length_field(byte_queue_front(&input), size);
	char *end;

	if (!field)
		return -1;
	field += strlen(LENGTH_FIELD);
	field += strspn(field, " \t");
	if (*field < '0' || *field > '9')
		return -1;
	unsigned long length = strtoul(field, &end, 10);

	return end[strspn(end, " \t")] == '\r' && length <= LONGEST_BODY ? (long)length : -1;
}

cJSON *transport_receive(void)
{
	while (input.length) {
		const char *start = byte_queue_front(&input);
		const char *blank =
			memmem(start, LESSER(input.length, LONGEST_HEADER), "\r\n\r\n", 4);

		if (!blank && input.length < LONGEST_HEADER)
			return NULL;
		size_t header = blank ? (size_t)(blank + 4 - start) : LONGEST_HEADER / 2;
		long length = blank ? body_length(header) : -1;

		if (length < 0) {
			skip_broken(header, "a message must begin with a header that has a "
					    "Content-Length of at most 256 MiB");
			continue;
		}
		if (input.length < header + (size_t)length)
			return NULL;
		char *body = text_copy(start + header, (size_t)length);

		byte_queue_drop(&input, header + (size_t)length);
		is_out_of_step = false;
		replace_unparsable_escapes(body);
		cJSON *message = json_parse(body);

		if (cJSON_IsObject(message))
			return message;
		if (message)
			transport_refuse(NULL, JSON_RPC_INVALID_REQUEST,
					 "a message must be one object");
		else
			skip_broken(0, "the message is not JSON, or its Content-Length is wrong");
	}
	return NULL;
}

static void send_message(const char *body)
{
	const char *whole = text_format(LENGTH_FIELD " %zu\r\n\r\n%s", strlen(body), body);

	byte_queue_add(&output, whole, strlen(whole));
}

void transport_reply(const cJSON *id, cJSON *result)
{
	send_message(json_rpc_result(id, result));
}

void transport_refuse(const cJSON *id, int code, const char *message)
{
	send_message(json_rpc_error(id, code, message, NULL));
}

void transport_notify(const char *method, cJSON *params)
{
	send_message(json_rpc_notification(method, params));
}

void transport_request(const char *method)
{
	static unsigned last_id;

	send_message(json_rpc_request(++last_id, method));
}
