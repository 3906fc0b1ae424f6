/* Pairs all streams of two sides, and only then ranks them. */
#include "base/hash.h"
#include "base/job.h"
#include "query/match/match.h"
#include "query/streams/path.h"
#include "query/streams/streams.h"

struct stream_pairing {
	struct streams *streams;
	struct pool *scratch;
	uint32_t *partners[FLOW_SIDES];
};

double stream_share(const struct streams *streams, uint32_t side, const struct stream *stream)
{
	uint64_t total = streams->sides[side].total_period;

	return stream && total ? 100.0 * (double)stream->weight.period / (double)total : 0;
}

static bool has_edit_at(const struct stream *stream, size_t frame)
{
	return stream->marks && stream->marks[frame] & MARK_EDITED;
}

bool stream_frame_is_changed(const struct stream_pair *pair, uint32_t side, size_t frame)
{
	const struct stream *own = pair->sides[side], *other = pair->sides[!side];

	return has_edit_at(own, frame) ||
	       (other && other->count == own->count && other->sites[frame] == own->sites[frame] &&
		has_edit_at(other, frame));
}

static void join(void *context, void *old, void *new)
{
	struct stream_pairing *pairing = context;
	const struct stream_side *sides = pairing->streams->sides;
	uint32_t old_id = (uint32_t)((struct stream *)old - sides[0].streams.items);
	uint32_t new_id = (uint32_t)((struct stream *)new - sides[1].streams.items);

	pairing->partners[0][old_id] = new_id;
	pairing->partners[1][new_id] = old_id;
}

static void pair_equal_frames(struct stream_pairing *pairing)
{
	struct stream_side *sides = pairing->streams->sides;

	for (size_t id = 0; id < sides[0].streams.count; id++) {
		const struct interned *key = &sides[0].keys.keys.items[id];
		uint32_t other = interner_find(&sides[1].keys, key->bytes, key->size);

		job_poll_at(id);
		if (other != NO_ID)
			join(pairing, &sides[0].streams.items[id], &sides[1].streams.items[other]);
	}
}

enum blur {
	/* A rewrite that splits or joins lines leaves frames on lines that have no counterpart. */
	BLUR_EDITED_LINES,
	/* An optimizer orders edited code anew, and then the same branches fall on other lines. */
	BLUR_FRAMES_BESIDE_EDITS,
};

/* As if all the blurred frames of a function were on one line. */
static uint64_t blurred_key(const struct flow *flow, const struct stream *stream, enum blur blur,
			    id_vec *sites, struct path *path)
{
	sites->count = 0;
	for (uint32_t i = 0; i < stream->count; i++) {
		uint32_t site = stream->sites[i];
		bool blurred = blur == BLUR_EDITED_LINES
				       ? flow_site_is_edited(flow, site)
				       : stream->marks[i] & (MARK_EDITED | MARK_BESIDE_EDIT);

		vec_push(path->pool, sites, blurred ? ~flow->sites.items[site].function : site);
	}
	path_of_sites(path, sites->items, sites->count, stream->is_loop);
	return hash_bytes(path->key, (path->count + 1) * sizeof(*path->key),
			  blur == BLUR_EDITED_LINES ? 0 : stream->count) |
	       1;
}

static void pair_across_edits(struct stream_pairing *pairing, enum blur blur)
{
	struct path path = {.pool = pairing->scratch};
	match_item_vec items[FLOW_SIDES] = {0};
	id_vec sites = {0};

	for (uint32_t side = 0; side < FLOW_SIDES; side++)
		for (size_t id = 0; id < pairing->streams->sides[side].streams.count; id++) {
			struct stream *stream = &pairing->streams->sides[side].streams.items[id];

			job_poll_at(id);
			if (pairing->partners[side][id] == NO_ID && stream->all_marks & MARK_EDITED)
				vec_push(pairing->scratch, &items[side],
					 (struct match_item){blurred_key(pairing->streams->flow,
									 stream, blur, &sites,
									 &path),
							     stream});
		}
	match_unique_keys(pairing->scratch, &items[0], &items[1], join, pairing);
}

/* The filters `dsos` and `symbols` pass a stream if they pass one of its frames. */
static bool is_shown(const struct flow *flow, const struct stream *stream)
{
	for (uint32_t i = 0; stream && i < stream->count; i++)
		if (!flow->query->pairs.functions
			     .items[flow->sites.items[stream->sites[i]].function]
			     .hidden)
			return true;
	return false;
}

static void settle_total(struct streams *streams, uint32_t side)
{
	const struct query *query = streams->flow->query;
	struct stream_side *own = &streams->sides[side];

	if (!query->request->relative) {
		own->total_period = query_total(query, side).period;
		return;
	}
	vec_each (stream, &own->streams)
		if (is_shown(streams->flow, stream))
			own->total_period += stream->weight.period;
}

static void add_pair(struct streams *streams, enum flow_status status, struct stream_pair pair)
{
	double old = stream_share(streams, 0, pair.sides[0]);
	double new = stream_share(streams, 1, pair.sides[1]);

	pair.share = GREATER(old, new);
	pair.number = (uint32_t)streams->sections[status].count;
	vec_push(streams->flow->query->pool, &streams->sections[status], pair);
}

static void put_in_section(struct streams *streams, const struct stream *old,
			   const struct stream *new)
{
	unsigned marks = (old ? old->all_marks : 0U) | (new ? new->all_marks : 0U);
	bool set_aside = marks & MARK_SET_ASIDE;

	if (!is_shown(streams->flow, old) && !is_shown(streams->flow, new))
		return;
	if (old && new && !set_aside) {
		add_pair(streams, marks & MARK_EDITED ? FLOW_CHANGED : FLOW_MATCHED,
			 (struct stream_pair){.sides = {old, new}});
		return;
	}
	if (old)
		add_pair(streams, FLOW_OLD_ONLY,
			 (struct stream_pair){{old, NULL}, .is_set_aside = set_aside});
	if (new)
		add_pair(streams, FLOW_NEW_ONLY,
			 (struct stream_pair){{NULL, new}, .is_set_aside = set_aside});
}

static int heaviest_first(const void *left, const void *right)
{
	const struct stream_pair *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->number, b->number);
}

struct streams *streams_compare(const struct flow *flow)
{
	SCRATCH_POOL(scratch, flow->query->pool);
	struct streams *streams = pool_new(flow->query->pool, struct streams);
	const struct stream_side *sides = streams->sides;
	struct stream_pairing pairing = {streams, .scratch = scratch};

	streams->flow = flow;
	streams_gather(streams);
	for (uint32_t side = 0; side < FLOW_SIDES; side++) {
		pairing.partners[side] = pool_ids(scratch, sides[side].streams.count);
		settle_total(streams, side);
	}
	pair_equal_frames(&pairing);
	pair_across_edits(&pairing, BLUR_EDITED_LINES);
	pair_across_edits(&pairing, BLUR_FRAMES_BESIDE_EDITS);
	for (size_t id = 0; id < sides[0].streams.count; id++) {
		uint32_t partner = pairing.partners[0][id];

		job_poll_at(id);
		put_in_section(streams, &sides[0].streams.items[id],
			       partner == NO_ID ? NULL : &sides[1].streams.items[partner]);
	}
	for (size_t id = 0; id < sides[1].streams.count; id++)
		if (pairing.partners[1][id] == NO_ID)
			put_in_section(streams, NULL, &sides[1].streams.items[id]);
	for (size_t status = 0; status < FLOW_STATUS_COUNT; status++)
		vec_sort(&streams->sections[status], heaviest_first);
	return streams;
}
