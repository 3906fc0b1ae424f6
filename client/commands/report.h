/* What `report` shares with the browser. */
#pragma once

#include "client/commands/query.h"

void report_print_table(const struct answer *answer);
