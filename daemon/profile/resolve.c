#include "profile/resolve.h"

/* A zeroed one holds for no moment. */
struct timed_answer {
	uint32_t id;
	struct span span;
};

struct address_answer {
	struct timed_answer frame;
	uint32_t pid;
	struct code_place place;
};

struct resolver {
	struct pool *scratch;
	const struct shard *shard;
	const struct history *history;
	struct index *index;
	struct frame_finder *finder;
	struct address_answer *addresses;
	struct timed_answer *stacks;
	id_vec path; /* raw nodes that wait for an answer, innermost first */
	/* What the guesses of resolve_prefetch_stack() go by. */
	uint64_t last_bias;
	uint32_t last_dso;
};

struct resolver *resolver_create(struct pool *scratch, const struct shard *shard,
				 const struct history *history, struct index *index,
				 struct frame_finder *finder)
{
	struct resolver *resolver = pool_new(scratch, struct resolver);

	*resolver = (struct resolver){
		scratch,
		shard,
		history,
		index,
		finder,
		.addresses = pool_new_array(scratch, struct address_answer, shard->addresses.count),
		.stacks = pool_new_array(scratch, struct timed_answer, shard->stacks.nodes.count),
	};
	return resolver;
}

static uint32_t intern_frame(struct resolver *resolver, struct code_place place)
{
	struct index *index = resolver->index;
	uint32_t fresh = (uint32_t)index->frames.count;
	uint32_t id = idmap_get_or_put(&resolver->finder->by_dso[place.dso], place.offset, fresh);

	if (id == fresh) {
		vec_push(index->pool, &index->frames,
			 (struct frame){place.offset, place.dso, NO_ID});
		vec_push(resolver->scratch, &resolver->finder->lone_stacks, NO_ID);
	}
	return id;
}

uint32_t resolve_address(struct resolver *resolver, uint32_t address, uint32_t pid, uint32_t moment,
			 struct span *span)
{
	struct address_answer *known = &resolver->addresses[address];

	if (known->pid != pid || !span_has(known->frame.span, moment)) {
		struct raw_address raw = resolver->shard->addresses.items[address];

		struct span holds = SPAN_ALWAYS;
		struct code_place place = history_place(resolver->history, pid, raw.mode,
							raw.address, moment, &holds);
		/* Processes that run one program mostly have it at one address. */
		bool is_as_before = known->frame.span.until && known->place.dso == place.dso &&
				    known->place.offset == place.offset;

		if (!is_as_before && place.offset) {
			resolver->last_dso = place.dso;
			resolver->last_bias = raw.address - place.offset;
		}
		*known = (struct address_answer){
			{is_as_before ? known->frame.id : intern_frame(resolver, place), holds},
			pid,
			place};
	}
	span_narrow(span, known->frame.span);
	return known->frame.id;
}

static bool is_process(const struct resolver *resolver, uint32_t node)
{
	return resolver->shard->stacks.nodes.items[node].parent == TRIE_ROOT;
}

static uint32_t climb(struct resolver *resolver, uint32_t node)
{
	struct trie_node link = resolver->shard->stacks.nodes.items[node];

	vec_push(resolver->scratch, &resolver->path, node);
	resolve_prefetch_address(resolver, node);
	return link.parent;
}

static uint32_t lone_stack(struct resolver *resolver, uint32_t frame)
{
	assert(frame < resolver->finder->lone_stacks.count);
	uint32_t *lone = &resolver->finder->lone_stacks.items[frame];

	if (*lone == NO_ID)
		*lone = trie_append(&resolver->index->stacks, TRIE_ROOT, frame);
	return *lone;
}

uint32_t resolve_unknown_stack(struct resolver *resolver)
{
	return lone_stack(resolver, intern_frame(resolver, (struct code_place){0, DSO_UNKNOWN}));
}

static void descend(struct resolver *resolver, uint32_t node, uint32_t pid, uint32_t moment,
		    struct timed_answer *stack)
{
	uint32_t frame = resolve_address(resolver, resolver->shard->stacks.nodes.items[node].label,
					 pid, moment, &stack->span);

	stack->id = stack->id == TRIE_ROOT ? lone_stack(resolver, frame)
					   : trie_child(&resolver->index->stacks, stack->id, frame);
}

uint32_t resolve_stack(struct resolver *resolver, uint32_t node, uint32_t pid, uint32_t moment,
		       struct span *span)
{
	while (!is_process(resolver, node) && !span_has(resolver->stacks[node].span, moment))
		node = climb(resolver, node);

	struct timed_answer stack = is_process(resolver, node)
					    ? (struct timed_answer){TRIE_ROOT, SPAN_ALWAYS}
					    : resolver->stacks[node];

	while (resolver->path.count) {
		node = resolver->path.items[--resolver->path.count];
		descend(resolver, node, pid, moment, &stack);
		resolver->stacks[node] = stack;
	}
	span_narrow(span, stack.span);
	return stack.id;
}

uint32_t resolve_stack_below(struct resolver *resolver, uint32_t base, uint32_t node, uint32_t pid,
			     uint32_t moment, struct span *span)
{
	struct timed_answer stack = {base, *span};

	while (!is_process(resolver, node))
		node = climb(resolver, node);
	while (resolver->path.count)
		descend(resolver, resolver->path.items[--resolver->path.count], pid, moment,
			&stack);
	*span = stack.span;
	return stack.id;
}

void resolve_prefetch_address(const struct resolver *resolver, uint32_t node)
{
	uint32_t address = resolver->shard->stacks.nodes.items[node].label;

	__builtin_prefetch(&resolver->addresses[address]);
	__builtin_prefetch(&resolver->shard->addresses.items[address]);
}

/* It guesses that an address is where it last was, or else in the mapping of the last new frame. */
void resolve_prefetch_stack(const struct resolver *resolver, uint32_t node)
{
	struct trie_node link = resolver->shard->stacks.nodes.items[node];
	const struct timed_answer *frame = &resolver->addresses[link.label].frame;

	if (!frame->span.until)
		idmap_prefetch(&resolver->finder->by_dso[resolver->last_dso],
			       resolver->shard->addresses.items[link.label].address -
				       resolver->last_bias);
	else if (is_process(resolver, link.parent))
		__builtin_prefetch(&resolver->finder->lone_stacks.items[frame->id]);
}
