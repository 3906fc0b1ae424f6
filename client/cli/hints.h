/* Advice for users who give one of perf's options or commands that perfq lacks. */
#pragma once

/* `word` is as typed, with its dashes. NULL if there is no advice for it. */
const char *hint_for(const char *word);
