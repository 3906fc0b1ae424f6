/* The disassembly of an annotation. */
#pragma once

#include "client/commands/query.h"

/* For people, a table for each symbol and build; else one table. */
void instructions_print(const struct answer *answer);
