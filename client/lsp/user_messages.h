/* Messages that the editor shows to the user. */
#pragma once

#include "client/base/json.h"

void user_inform(const char *message);
/* Shows a problem, unless the user has already seen one that differs only in its numbers. */
void user_warn(const char *message);
/* Does the same for a reply's error or warnings. */
void user_warn_of_reply(const cJSON *reply);
/* Lets every problem be shown again. */
void user_forget_warnings(void);
