/* Rules for code whose shape is known without call-frame information. */
#pragma once

#include "symbols/unwind/frame_rules.h"

struct rule_draft {
	struct frame_rule rule; /* its `saved` is not set yet */
	struct recovery saved[REGISTER_COUNT];
};

struct code_site {
	struct binary *binary;
	unsigned machine;
	uint64_t entry, address;
	bool is_go;
};

/* False only if the instruction before the address is surely no call. */
bool known_code_may_follow_call(const struct code_site *site);
bool known_code_follows_system_call(const struct code_site *site);
/*
 * For code whose information misleads: a program's entry point, the signal returns of arm64 and Go,
 * and the functions in which Go changes stacks.
 */
bool known_code_overrides(const struct code_site *site, struct rule_draft *draft);
/* For a draft from call-frame information that is known to be wrong. */
void known_code_corrects(const struct code_site *site, struct rule_draft *draft);
/* For code that has no call-frame information. Leaves RULE_NONE if the code is not recognised. */
void known_code_fills_in(const struct code_site *site, struct rule_draft *draft);
