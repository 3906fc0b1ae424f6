/* Call-frame rules for the trampolines that give Python's functions their names. */
#pragma once

#include "symbols/unwind/frame_rules.h"

/* NULL unless the address is in such a trampoline of x86-64. On arm64 they keep a frame pointer. */
const struct frame_rule *trampoline_rule_at(struct binary *binary, uint64_t address);
