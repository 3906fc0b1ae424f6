/* Writes JSON so that a terminal can show it safely. */
#pragma once

#include "client/base/json.h"

/* To standard output, with controls escaped: a row a line on a terminal, otherwise one line. */
void json_print(const cJSON *value);
/* The same text on one line, without its end. */
const char *json_one_line(const cJSON *value);
