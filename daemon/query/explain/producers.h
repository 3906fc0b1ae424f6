/* The compiler and the flags that debug information records for a unit. */
#pragma once

#include "base/pool.h"

/* The words of `own` that `other` lacks, but for those that cannot change code. "" if none. */
const char *producer_words_beyond(struct pool *pool, const char *own, const char *other);
