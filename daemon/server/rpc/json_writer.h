/*
 * Writes JSON straight into a buffer. `key` is NULL inside an array. Integers keep every digit, and
 * bytes that are not UTF-8 become U+FFFD.
 */
#pragma once

#include "base/buffer.h"

/* Start one as {.out.pool = pool}. */
struct json_writer {
	struct buffer out;
	bool needs_comma;
};

void json_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

void json_null(struct json_writer *json, const char *key);
void json_bool(struct json_writer *json, const char *key, bool value);
/* NULL is written as null. */
void json_string(struct json_writer *json, const char *key, const char *text);
void json_bytes(struct json_writer *json, const char *key, const char *bytes, size_t size);
void json_uint(struct json_writer *json, const char *key, uint64_t value);
void json_int(struct json_writer *json, const char *key, int64_t value);
/* Up to 9 decimals; what is not finite is written as null. */
void json_real(struct json_writer *json, const char *key, double value);
/* As a string: "0x4005d0". */
void json_address(struct json_writer *json, const char *key, uint64_t address);
/* `text` is a JSON value already. */
void json_raw(struct json_writer *json, const char *key, const char *text);
