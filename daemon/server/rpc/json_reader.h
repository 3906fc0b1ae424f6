/* Parses a request with cJSON, and refuses what cJSON would misread or spend too much on. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

struct json_document {
	/* The caller's to delete. A number that is a member `id` keeps its text in valuestring. */
	cJSON *root;
	size_t bytes; /* about what the tree takes */
};

/*
 * After an error, out->root is still set if the text could be parsed: its id is worth having. Any
 * thread, as cJSON allows so long as nobody calls cJSON_GetErrorPtr().
 */
struct error *json_read(const char *text, size_t size, struct json_document *out);
