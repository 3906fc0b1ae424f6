#include "query/streams/path.h"

enum {
	LONGEST_CALL = 15 /* bytes */
};

/* Marks that settle_marks() turns into those of `enum mark`. */
enum {
	EDITED_ON_THE_WAY = 0x80,    /* between a frame and the one before it */
	EDITED_IN_OTHER_PASS = 0x40, /* on a way to the frame that was folded away */
	END_OF_EDITED_WAY = 0x20,
};

/* A branch that shapes the path, with the code that ran since the one before. */
struct hop {
	const struct spot *from, *to;
	uint32_t cycles;
	uint8_t marks_on_the_way;
};

static void begin(struct path *path, size_t room)
{
	if (room > path->room) {
		path->room = vec_grown_capacity(path->room, room);
		path->key = pool_ids(path->pool, path->room + 1);
		path->marks = pool_new_array(path->pool, uint8_t, path->room);
		path->hops = pool_new_array(path->pool, struct hop, path->room);
		path->window = pool_new_array(path->pool, struct fold_item, path->room);
		path->folded = pool_new_array(path->pool, struct fold_item, path->room);
	}
	path->count = 0;
	path->cycles = 0;
	path->key[0] = false;
}

/* The way between two frames that become one lies within that one. */
static uint8_t as_inner(unsigned marks)
{
	return (uint8_t)(marks & EDITED_ON_THE_WAY ? (marks ^ EDITED_ON_THE_WAY) | MARK_EDITED
						   : marks);
}

static void add_frame(struct path *path, uint32_t site, unsigned marks)
{
	if (path->count && path->key[path->count] == site) {
		path->marks[path->count - 1] |= as_inner(marks);
		return;
	}
	path->marks[path->count++] = (uint8_t)marks;
	path->key[path->count] = site;
}

/* An edit between two frames marks both, unless one of them shows it already. */
static void settle_marks(struct path *path)
{
	uint8_t *marks = path->marks;
	unsigned all = 0, shown = MARK_EDITED | END_OF_EDITED_WAY;

	for (size_t i = 0; i < path->count; i++) {
		size_t before = i ? i - 1 : (path->key[0] ? path->count - 1 : 0);
		uint8_t ends = (marks[i] | marks[before]) & MARK_EDITED
				       ? MARK_BESIDE_EDIT
				       : MARK_BESIDE_EDIT | END_OF_EDITED_WAY;

		if (marks[i] & EDITED_ON_THE_WAY) {
			marks[i] |= ends;
			marks[before] |= ends;
		}
		all |= marks[i];
	}
	if (!(all & shown))
		shown = EDITED_IN_OTHER_PASS;
	for (size_t i = 0; i < path->count; i++)
		marks[i] = (uint8_t)((marks[i] & (MARK_BESIDE_EDIT | MARK_SET_ASIDE)) |
				     (marks[i] & shown ? MARK_EDITED : 0));
}

static void close_loop(struct path *path)
{
	uint32_t *sites = path->key + 1;

	path->key[0] = true;
	if (path->count > 1 && sites[0] == sites[path->count - 1]) {
		path->count--;
		path->marks[0] = as_inner(path->marks[0]) | path->marks[path->count];
	}
	size_t first = fold_least_rotation(sites, path->count);

	for (size_t i = 0; i < path->count; i++)
		path->window[i] = (struct fold_item){sites[i], path->marks[i]};
	for (size_t i = 0; i < path->count; i++) {
		struct fold_item item = path->window[first];

		sites[i] = (uint32_t)item.token;
		path->marks[i] = (uint8_t)item.origin;
		first = first + 1 < path->count ? first + 1 : 0;
	}
}

static bool is_call(const struct hop *hop)
{
	return hop->to->is_entry && !spots_share_symbol(hop->from, hop->to);
}

static bool returns_after(const struct hop *hop, const struct hop *call)
{
	return spots_share_symbol(hop->to, call->from) &&
	       hop->to->address - call->from->address - 1 < LONGEST_CALL;
}

/*
 * Two calls of one function repeat its branches, yet make no loop. Closed into a cycle, they show
 * as a call that returns to some other place in its caller.
 */
static bool is_pass(const void *context, const struct fold_item *items, size_t count)
{
	const struct hop *hops = context;

	for (size_t i = 0; i < count; i++) {
		const struct hop *call = &hops[items[i].origin];
		bool returns = false, strays = false;

		for (size_t j = 0; is_call(call) && j < count && !returns; j++) {
			const struct hop *hop = &hops[items[j].origin];

			returns = returns_after(hop, call);
			strays |= spots_share_symbol(hop->to, call->from) && !hop->to->is_entry &&
				  !spots_share_symbol(hop->from, hop->to);
		}
		if (strays && !returns)
			return false;
	}
	return true;
}

/* Two calls on one line are not two passes of a loop, so a call goes by its own address. */
static uint64_t token_of(const struct hop *hop, const struct branch *branch)
{
	return pack_ids(is_call(hop) ? ~branch->from : hop->from->site, hop->to->site);
}

static bool skips_within_line(const struct hop *hop)
{
	return hop->from->site == hop->to->site && hop->from->address < hop->to->address &&
	       spots_share_symbol(hop->from, hop->to);
}

/* A skip within a line adds to the hop after it; `rest` has those after the last hop. */
static size_t gather_hops(struct path *path, const struct flow_run *run,
			  const struct branch *branches, size_t count, struct hop *rest)
{
	struct hop hop = {0};
	size_t kept = 0;

	for (size_t i = count; i-- > 0;) {
		const struct spot *from = &run->spots[branches[i].from];

		hop.marks_on_the_way |=
			(uint8_t)(hop.to ? flow_marks_between(run, hop.to, from) : 0);
		hop.from = from;
		hop.to = &run->spots[branches[i].to];
		hop.cycles += branches[i].cycles;
		if (skips_within_line(&hop) && (kept || i))
			continue;
		path->window[kept] =
			(struct fold_item){token_of(&hop, &branches[i]), (uint32_t)kept};
		path->hops[kept++] = hop;
		hop = (struct hop){.to = hop.to};
	}
	*rest = hop;
	return kept;
}

static unsigned way_marks(const struct hop *hop, unsigned if_edited)
{
	return (hop->marks_on_the_way & MARK_SET_ASIDE) |
	       (hop->marks_on_the_way & MARK_EDITED ? if_edited : 0);
}

/*
 * One hop for all the passes that took it. Its cycles are those of the passes that came to it the
 * same way, since another way runs other code.
 */
static double merge_passes(const struct path *path, size_t hops, const struct fold_item *item,
			   const struct fold_item *before, unsigned *marks)
{
	uint64_t cycles = 0, passes = 0;

	for (size_t i = 1; i < hops; i++) {
		if (path->window[i].token != item->token)
			continue;
		const struct hop *hop = &path->hops[i];
		bool same_way = !before || path->window[i - 1].token == before->token;

		*marks |= way_marks(hop, same_way ? EDITED_ON_THE_WAY : EDITED_IN_OTHER_PASS);
		if (same_way && hop->cycles) {
			cycles += hop->cycles;
			passes++;
		}
	}
	return passes ? (double)cycles / (double)passes : path->hops[item->origin].cycles;
}

void path_of_branches(struct path *path, const struct flow_run *run, const struct branch *branches,
		      size_t count)
{
	struct hop rest;

	begin(path, 2 * count);

	size_t hops = gather_hops(path, run, branches, count, &rest);
	struct folded folded = fold_window(path->window, hops,
					   (struct fold_judge){is_pass, path->hops}, path->folded);
	const struct fold_item *before = folded.is_loop ? &path->folded[folded.count - 1] : NULL;

	for (const struct fold_item *item = path->folded; item < path->folded + folded.count;
	     before = item++) {
		const struct hop *hop = &path->hops[item->origin];
		unsigned marks = folded.count < hops ? 0 : way_marks(hop, EDITED_ON_THE_WAY);

		path->cycles += folded.count < hops ? merge_passes(path, hops, item, before, &marks)
						    : hop->cycles;
		add_frame(path, hop->from->site, hop->from->marks | marks);
		add_frame(path, hop->to->site, hop->to->marks);
	}
	if (folded.is_loop) {
		close_loop(path);
	} else {
		path->cycles += rest.cycles;
		path->marks[path->count - 1] |= rest.marks_on_the_way;
	}
	settle_marks(path);
}

static size_t count_steps(const struct run *run, uint32_t node)
{
	size_t count = 0;

	for (; node != TRIE_ROOT; node = run->stacks->nodes.items[node].parent) {
		uint32_t frame = run->stacks->nodes.items[node].label;

		count += run->first_step[frame + 1] - run->first_step[frame];
	}
	return count;
}

void path_of_stack(struct path *path, const struct flow_run *own, uint32_t node)
{
	const struct run *run = own->run;
	size_t room = count_steps(run, node), first = room;

	begin(path, room + 1);
	for (; node != TRIE_ROOT; node = run->stacks->nodes.items[node].parent) {
		uint32_t frame = run->stacks->nodes.items[node].label;
		uint32_t end = run->first_step[frame + 1];

		/* A function stands at the innermost line of what is folded into it. */
		for (uint32_t step = end; step-- > run->first_step[frame];)
			if (step + 1 == end || run->steps[step + 1].enters)
				path->window[--first] =
					(struct fold_item){own->step_sites[step], frame};
	}
	size_t count = fold_repeats(path->window + first, room - first);

	for (const struct fold_item *item = path->window + first; count--; item++)
		add_frame(path, (uint32_t)item->token, own->spots[item->origin].marks);
	settle_marks(path);
}

void path_of_frame(struct path *path, const struct flow_run *run, uint32_t frame)
{
	begin(path, 1);
	add_frame(path, run->spots[frame].site, run->spots[frame].marks);
	settle_marks(path);
}

void path_of_sites(struct path *path, const uint32_t *sites, size_t count, bool is_loop)
{
	begin(path, count);
	for (size_t i = 0; i < count; i++)
		add_frame(path, sites[i], 0);
	if (is_loop)
		close_loop(path);
}
