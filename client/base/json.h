/* Conveniences over cJSON. Every reader accepts a NULL object and a missing member. */
#pragma once

#include <cJSON.h>

#include "base/common.h"

/* Makes cJSON allocate from the current arena. Call it first. */
void json_init(void);
/*
 * NULL unless the text is one JSON value. Each number keeps its digits, so that a 64-bit counter
 * is printed again exactly.
 */
cJSON *json_parse(const char *text);

cJSON *json_get(const cJSON *object, const char *name);
/* Whether the member is there and not null. */
bool json_has(const cJSON *object, const char *name);
const char *json_text(const cJSON *object, const char *name, const char *otherwise);
double json_number(const cJSON *object, const char *name);
bool json_flag(const cJSON *object, const char *name);
/* The length of a member that is a list. */
size_t json_count(const cJSON *object, const char *name);
/* An item of a member that is a list. */
cJSON *json_item(const cJSON *object, const char *name, size_t index);
/* Whether a member that is a list holds the text. */
bool json_lists(const cJSON *object, const char *name, const char *text);
/* The texts of a member that is a list, with ", " between them. */
const char *json_join(const cJSON *object, const char *name);
/* A number's digits; "" for anything else. */
const char *json_digits(const cJSON *value);

/* These replace a member of that name. */
void json_set(cJSON *object, const char *name, cJSON *value);
void json_set_text(cJSON *object, const char *name, const char *text);
void json_set_number(cJSON *object, const char *name, double number);
void json_remove(cJSON *object, const char *name);
/* Adds to a member that is a list, making it if need be. */
void json_append(cJSON *object, const char *name, cJSON *value);
