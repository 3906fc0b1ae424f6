/* What `annotate` shares with the browser. */
#pragma once

#include "client/commands/query.h"

/* The settings `no-asm` and `no-source` choose between lines and instructions. */
void annotate_print(const struct answer *answer);
