/* What to do instead, for the options and commands of perf that have no twin here. */
#pragma once

/* `word` is as typed, with its dashes. NULL if nothing is known of it. */
const char *hint_for(const char *word);
