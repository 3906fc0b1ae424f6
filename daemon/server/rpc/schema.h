/* Checks parameters against the JSON Schemas of proto/schema, which the build embeds. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

struct schema_file {
	const char *name; /* "common.json" */
	const unsigned char *text;
};

/* Generated. The last has no name. */
extern const struct schema_file schema_files[];

/* Parses the files, the first time. Call it before the rest. */
void schema_init(void);
/* `reference` is like "common.json#/$defs/path". NULL if there is no such thing. */
const cJSON *schema_find(const char *reference);
/* The schema of a method's parameters, or NULL. */
const cJSON *schema_of_params(const char *method);

/* With an `unknown-parameter` error, *unknown is that member's name, inside `params`. */
struct error *schema_check(const cJSON *schema, const cJSON *params, const char **unknown);
/* Whether schema_check() obeys this keyword, or may ignore it. */
bool schema_knows_keyword(const char *keyword);
