/* The streams of two sides, paired one to one and ranked. */
#pragma once

#include "query/streams/flow.h"

struct stream {
	const uint32_t *sites; /* oldest first */
	uint8_t *marks;	       /* by frame; NULL if none has any */
	uint32_t count;
	bool is_loop;
	uint8_t all_marks;
	struct weight weight;
	double cycles; /* for one pass, summed over the timed samples */
	uint64_t timed_samples;
};

struct stream_side {
	struct pool *pool;
	struct interner keys; /* see struct path */
	VEC(struct stream) streams;
	uint64_t total_period;
};

struct stream_pair {
	const struct stream *sides[FLOW_SIDES];
	/* The larger of the two sides' shares. */
	double share;
	uint32_t number;
	bool is_set_aside;
};

struct streams {
	const struct flow *flow;
	struct stream_side sides[FLOW_SIDES];
	VEC(struct stream_pair) sections[FLOW_STATUS_COUNT];
};

struct streams *streams_compare(const struct flow *flow);
double stream_share(const struct streams *streams, uint32_t side, const struct stream *stream);
/* Where both sides have the same frames, a change on either shows on both. */
bool stream_frame_is_changed(const struct stream_pair *pair, uint32_t side, size_t frame);

/* The first stage of streams_compare(). */
void streams_gather(struct streams *streams);
