/* /tmp/perf-PID.map, in which a JIT compiler names its code: hex start, hex size, name. */
#pragma once

#include "symbols/symbol_list.h"
#include "symbols/symbol_table.h"

/* Other lines are skipped. Memory gets reused, so where ranges overlap the later line wins. */
struct symbol_table jit_map_parse(struct pool *pool, struct text text);
bool jit_map_has_symbols(struct text text);
