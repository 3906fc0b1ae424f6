/* Lists of "label  value" lines. */
#pragma once

#include "client/render/view.h"

/* The view of commands that have no --format: plain text. */
extern const struct view plain_view;

/* Prints nothing if the value is NULL or empty. */
void fact_print(const char *label, const char *value);
