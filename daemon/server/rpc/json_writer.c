#include "server/rpc/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"

static void add_escape(struct buffer *out, unsigned char byte)
{
	if (byte >= 0x80)
		buffer_add_text(out, "\xef\xbf\xbd");
	else if (byte == '"' || byte == '\\')
		buffer_add(out, (char[]){'\\', (char)byte}, 2);
	else if (byte == '\n')
		buffer_add_text(out, "\\n");
	else if (byte == '\t')
		buffer_add_text(out, "\\t");
	else
		buffer_printf(out, "\\u%04x", byte);
}

static size_t plain_length(const char *bytes, size_t size)
{
	size_t at = 0;

	while (at < size) {
		unsigned char byte = (unsigned char)bytes[at];
		size_t length = byte < 0x80 ? byte >= ' ' && byte != '"' && byte != '\\'
					    : utf8_length(bytes + at, size - at);

		if (!length)
			break;
		at += length;
	}
	return at;
}

static void add_quoted(struct buffer *out, const char *bytes, size_t size)
{
	buffer_add_char(out, '"');
	for (size_t at = 0; at < size; at++) {
		size_t plain = plain_length(bytes + at, size - at);

		buffer_add(out, bytes + at, plain);
		at += plain;
		if (at < size)
			add_escape(out, (unsigned char)bytes[at]);
	}
	buffer_add_char(out, '"');
}

static void begin_value(struct json_writer *json, const char *key)
{
	if (json->needs_comma)
		buffer_add_char(&json->out, ',');
	json->needs_comma = true;
	if (key) {
		add_quoted(&json->out, key, strlen(key));
		buffer_add_char(&json->out, ':');
	}
}

void json_raw(struct json_writer *json, const char *key, const char *text)
{
	begin_value(json, key);
	buffer_add_text(&json->out, text);
}

void json_object(struct json_writer *json, const char *key)
{
	json_raw(json, key, "{");
	json->needs_comma = false;
}

void json_end_object(struct json_writer *json)
{
	buffer_add_char(&json->out, '}');
	json->needs_comma = true;
}

void json_array(struct json_writer *json, const char *key)
{
	json_raw(json, key, "[");
	json->needs_comma = false;
}

void json_end_array(struct json_writer *json)
{
	buffer_add_char(&json->out, ']');
	json->needs_comma = true;
}

void json_null(struct json_writer *json, const char *key)
{
	json_raw(json, key, "null");
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
	json_raw(json, key, value ? "true" : "false");
}

void json_string(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		json_bytes(json, key, text, strlen(text));
	else
		json_null(json, key);
}

void json_bytes(struct json_writer *json, const char *key, const char *bytes, size_t size)
{
	begin_value(json, key);
	add_quoted(&json->out, bytes, size);
}

/* By hand, because printf would take most of the time of a large reply. */
static void add_digits(struct buffer *out, uint64_t value, size_t at_least)
{
	char digits[20];
	size_t count = 0;

	for (; value || count < at_least; value /= 10)
		digits[sizeof(digits) - ++count] = (char)('0' + value % 10);
	buffer_add(out, digits + sizeof(digits) - count, count);
}

static void write_whole(struct json_writer *json, const char *key, bool negative, uint64_t size)
{
	begin_value(json, key);
	if (negative)
		buffer_add_char(&json->out, '-');
	add_digits(&json->out, size, 1);
}

void json_uint(struct json_writer *json, const char *key, uint64_t value)
{
	write_whole(json, key, false, value);
}

void json_int(struct json_writer *json, const char *key, int64_t value)
{
	write_whole(json, key, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void write_decimal(struct json_writer *json, const char *key, double value)
{
	const uint64_t billion = 1000000000;
	uint64_t whole = (uint64_t)fabs(value);
	uint64_t fraction = (uint64_t)llround((fabs(value) - (double)whole) * (double)billion);
	size_t decimals = 9;

	whole += fraction / billion;
	fraction %= billion;
	write_whole(json, key, value < 0 && (whole || fraction), whole);
	if (!fraction)
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	buffer_add_char(&json->out, '.');
	add_digits(&json->out, fraction, decimals);
}

void json_real(struct json_writer *json, const char *key, double value)
{
	if (!isfinite(value)) {
		json_null(json, key);
	} else if (fabs(value) < 0x1p64) {
		write_decimal(json, key, value);
	} else {
		begin_value(json, key);
		buffer_printf(&json->out, "%.17g", value);
	}
}

void json_address(struct json_writer *json, const char *key, uint64_t address)
{
	begin_value(json, key);
	buffer_printf(&json->out, "\"0x%" PRIx64 "\"", address);
}
