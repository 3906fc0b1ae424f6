/* What experiments showed of the causes, in words. */
#pragma once

#include "client/render/view.h"

bool cause_is_proven(const cJSON *cause);
/* How to undo a proven cause, or why a cause is untested; NULL if there is nothing to say. */
const char *proof_text(const struct view *view, const cJSON *cause);
/* "The experiments took 5 builds and 31 s." */
const char *proof_effort_text(const cJSON *result);
/* In Markdown, within the item of its cause. */
void proof_print_patch(const cJSON *cause);
