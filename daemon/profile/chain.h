/* A sample's stack as run-time addresses, from whichever form the recording has it in. */
#pragma once

#include "base/buffer.h"
#include "perfdata/sample.h"
#include "profile/index.h"
#include "symbols/unwind/unwind.h"

/* More than a record can hold as a callchain. */
enum {
	CHAIN_CAPACITY = 16384
};

struct chain {
	size_t depth; /* innermost first */
	uint64_t addresses[CHAIN_CAPACITY];
	uint8_t modes[CHAIN_CAPACITY];
	enum stack_cut cut;
	bool deferred; /* the user frames come in a later record, with this cookie */
	uint64_t cookie;
};

/* The sampled address, then the callers that the kernel found, or that an LBR call stack has. */
void chain_from_sample(struct chain *chain, const struct header *header,
		       const struct sample *sample, uint16_t misc);
void chain_from_deferred(struct chain *chain, struct words words, bool swapped);
/* Whether it has frame pointers and arm64's link register, as `perf record -g` asks for there. */
bool chain_has_link_register(const struct header *header, const struct event *event);
/* Whether its stacks are whole only after chain_unwind(), which needs the binaries. */
bool chain_needs_unwinding(const struct header *header, const struct event *event);
/* Adds the user frames of a `--call-graph dwarf` sample, or the caller in the link register. */
void chain_unwind(struct chain *chain, const struct header *header, const struct sample *sample,
		  struct unwinder *unwinder, unwind_lookup *lookup, void *context);
/* Adds the callchain field from which chain_from_sample() reads this chain, for an unwound event.
 */
void chain_write_unwound(const struct chain *chain, size_t most_bytes, struct buffer *out);
