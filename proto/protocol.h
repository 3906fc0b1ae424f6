/* What both ends of a connection agree on. docs/protocol.md has the rest. */
#pragma once

enum {
	/* Rises only when a change breaks existing clients. */
	PROTOCOL_VERSION = 1,
	/* Of a request, without its newline. A reply has no such limit. */
	PROTOCOL_MAX_LINE = 64 << 20,
};

/* The excerpt of a cause, whether the daemon or an experiment found it. */
enum {
	EXCERPT_LINES = 4,
	LONGEST_EXCERPT_LINE = 300,
};

/* What `perfq record` calls the event whose samples are only there to give waits their stacks. */
#define SWITCH_STACKS_EVENT "switch-stacks"
/* The most bytes of the stack that a sample can hold. */
#define LARGEST_STACK_COPY 65528UL
