#include "profile/shard.h"

#include "base/hash.h"

enum {
	QUEUE_SIZE = 16,
	PLAIN_RUN = 64,
	GROUPS_IN_A_TERM = 1 << 16,
	/* With fewer, the look-ups of new groups are better waited for in the queue. */
	LEAST_SAMPLES_A_NEW_GROUP = 3
};

/* One sample record, while it becomes a sample of each event that it counts. */
struct pending {
	struct sample sample;
	uint16_t misc;
	bool has_chain; /* work->chain is built only if needed */
	uint64_t stack_hash, group_hash;
};

/* What only the scan needs. */
struct shard_work {
	struct pool *pool;
	struct idmap address_ids[MODE_COUNT];
	struct idmap group_of_hash;
	size_t late_hits; /* in this term, on groups that are over half a term old */
	struct plain_layout layout;
	bool meets_known_groups; /* as the last batch mostly did */
	struct chain chain;
	/* Decoded samples wait here while their place in the table of groups is fetched. */
	struct pending queue[QUEUE_SIZE];
	size_t queued, dequeued;

	/* The last interned stack, outermost first: the next one mostly begins as it does. */
	uint32_t last_pid, last_root;
	size_t last_depth;
	uint64_t last_addresses[CHAIN_CAPACITY];
	uint8_t last_modes[CHAIN_CAPACITY];
	uint32_t last_nodes[CHAIN_CAPACITY];

	struct stack_walker *walker;
};

struct shard *shard_create(struct pool *parent, const struct header *header, struct pass_kind pass)
{
	struct pool *pool = pool_create(parent), *work_pool = pool_create(pool);
	struct shard *shard = pool_new(pool, struct shard);
	struct shard_work *work = pool_new(work_pool, struct shard_work);

	*shard = (struct shard){.pool = pool, .header = header, .pass = pass, .work = work};
	shard->samples_of_event = pool_new_array(pool, size_t, header->events.count);
	trie_init(&shard->stacks, pool);
	work->pool = work->group_of_hash.pool = work_pool;
	for (size_t mode = 0; mode < MODE_COUNT; mode++)
		work->address_ids[mode].pool = work_pool;
	work->layout = sample_plain_layout(header);
	if (pass.deep)
		work->walker = stack_walker_create(work_pool, pass.deep);
	return shard;
}

static uint32_t intern_address(struct shard *shard, uint64_t address, enum address_mode mode)
{
	uint32_t fresh = (uint32_t)shard->addresses.count;
	uint32_t id = idmap_get_or_put(&shard->work->address_ids[mode], address, fresh);

	if (id == fresh)
		vec_push(shard->pool, &shard->addresses, (struct raw_address){address, mode});
	return id;
}

static uint32_t intern_chain(struct shard *shard, uint32_t pid)
{
	struct shard_work *work = shard->work;
	const struct chain *chain = &work->chain;
	size_t level = 0, innermost = chain->depth - 1;

	if (pid != work->last_pid || work->last_root == TRIE_ROOT) {
		work->last_pid = pid;
		work->last_root = trie_child(&shard->stacks, TRIE_ROOT, pid);
		work->last_depth = 0;
	}
	for (size_t shared = LESSER(work->last_depth, chain->depth);
	     level < shared && work->last_addresses[level] == chain->addresses[innermost - level] &&
	     work->last_modes[level] == chain->modes[innermost - level];)
		level++;

	uint32_t node = level ? work->last_nodes[level - 1] : work->last_root;

	/* The labels first: those look-ups do not wait for one another, as the tree's must. */
	for (size_t i = 0; i < chain->depth - level; i++)
		idmap_prefetch(&work->address_ids[chain->modes[i]], chain->addresses[i]);
	for (size_t i = level; i < chain->depth; i++) {
		work->last_addresses[i] = chain->addresses[innermost - i];
		work->last_modes[i] = chain->modes[innermost - i];
		work->last_nodes[i] =
			intern_address(shard, work->last_addresses[i], work->last_modes[i]);
	}
	for (; level < innermost; level++)
		work->last_nodes[level] = node =
			trie_child(&shard->stacks, node, work->last_nodes[level]);
	/* A new group's last node is nearly always new too, and a duplicate here does no harm. */
	if (level == innermost)
		node = trie_append(&shard->stacks, node, work->last_nodes[level]);
	work->last_depth = innermost;
	return node;
}

static size_t samples_in_batch(const struct shard *shard)
{
	return shard->samples.count - vec_last(&shard->marks)->samples;
}

static void unwind(struct shard *shard, const struct sample *sample)
{
	struct shard_work *work = shard->work;
	struct instant when =
		shard_instant(shard->header, sample->time, vec_last(&shard->marks)->number,
			      samples_in_batch(shard));

	stack_walker_unwind(work->walker, shard->header, sample, when, &work->chain);
}

static void need_chain(struct shard *shard, struct pending *pending)
{
	if (!pending->has_chain)
		chain_from_sample(&shard->work->chain, shard->header, &pending->sample,
				  pending->misc);
	pending->has_chain = true;
}

/* Whether the record's own callchain is not the whole stack. */
static bool has_other_stack(const struct shard *shard, const struct sample *sample)
{
	if (!sample->branches.count && !shard->pass.deep)
		return false;
	const struct event *event = &shard->header->events.items[sample->event];

	return event_stack_method(event) == STACKS_LBR ||
	       (shard->pass.deep && chain_needs_unwinding(shard->header, event));
}

static uint64_t hash_other_stack(struct shard *shard, struct pending *pending)
{
	const struct chain *chain = &shard->work->chain;

	need_chain(shard, pending);
	if (chain_needs_unwinding(shard->header,
				  &shard->header->events.items[pending->sample.event]))
		unwind(shard, &pending->sample);
	return XXH3_64bits(chain->addresses, 8 * chain->depth) + chain->cut;
}

/*
 * A group is known by a 64-bit hash alone, which spares a second cache miss for each sample. Among
 * a million groups, the odds that two collide are 1 in 30 million.
 */
static inline uint64_t hash_group(uint64_t ip, uint64_t task, uint32_t cpu, uint32_t event,
				  uint16_t misc, uint64_t stack_hash)
{
	uint64_t key[] = {ip, task, pack_ids(cpu, event << 3 | (misc & MISC_MODE_MASK)),
			  stack_hash};

	return XXH3_64bits(key, sizeof(key));
}

static inline uint64_t hash_callchain(const uint8_t *words, size_t count)
{
	return count ? XXH3_64bits(words, 8 * count) : 0;
}

/*
 * Where processes come and go, old groups are never met again, and a table of all would only be
 * slow and large. Forgetting one is harmless, as the merge joins equal groups.
 */
static void end_term(struct shard_work *work)
{
	if (work->late_hits < GROUPS_IN_A_TERM / 16)
		idmap_clear(&work->group_of_hash);
	work->late_hits = 0;
}

static uint32_t find_group(struct shard *shard, struct pending *pending, struct raw_group group)
{
	const struct sample *sample = &pending->sample;
	const struct chain *chain = &shard->work->chain;
	uint64_t hash = group.reads_counter ? hash_words(group.counter, pending->group_hash)
					    : pending->group_hash;
	uint32_t fresh = (uint32_t)shard->groups.count;
	uint32_t id = idmap_get_or_put(&shard->work->group_of_hash, hash, fresh);

	shard->work->late_hits += fresh - id > GROUPS_IN_A_TERM / 2;
	if (id != fresh)
		return id;
	if (fresh && fresh % GROUPS_IN_A_TERM == 0)
		end_term(shard->work);
	need_chain(shard, pending);
	group.stack = intern_chain(shard, sample->pid);
	group.pid = sample->pid;
	group.tid = sample->tid;
	group.cpu = sample->cpu;
	group.cut = (uint8_t)chain->cut;
	group.deferred = chain->deferred;
	group.cookie = chain->cookie;
	vec_push(shard->pool, &shard->groups, group);
	return id;
}

static uint32_t add_branches(struct shard *shard, const struct sample *sample)
{
	size_t before = shard->branches.count;

	if (!event_has_branch_history(&shard->header->events.items[sample->event]))
		return 0;
	for (size_t i = 0; i < sample->branches.count; i++) {
		struct branch_entry entry = sample_branch(sample, i, shard->header->swapped);

		/* An entry of zeros is a slot that the CPU has not filled. */
		if (entry.from || entry.to)
			vec_push(shard->pool, &shard->branches,
				 (struct branch){intern_address(shard, entry.from, MODE_EITHER),
						 intern_address(shard, entry.to, MODE_EITHER),
						 entry.cycles});
	}
	return (uint32_t)(shard->branches.count - before);
}

static inline void add_sample(struct shard *shard, struct pending *pending, struct raw_group group,
			      uint64_t period)
{
	if (period >= WIDE_PERIOD)
		vec_push(shard->pool, &shard->wide_periods, period);
	if (shard->pass.deep)
		vec_push(shard->pool, &shard->branch_counts, add_branches(shard, &pending->sample));
	vec_push(shard->pool, &shard->samples,
		 (struct raw_sample){pending->sample.time, (uint32_t)LESSER(period, WIDE_PERIOD),
				     find_group(shard, pending, group)});
	shard->samples_of_event[group.event]++;
}

static void add_counters(struct shard *shard, struct pending *pending)
{
	const struct sample *sample = &pending->sample;
	bool swapped = shard->header->swapped;

	for (size_t i = 0; i < sample->counters.count; i++) {
		const uint8_t *entry = sample->counters.bytes + i * sample->counter_size;
		struct raw_group group = {.counter =
						  load_u64(entry + sample->counter_id_at, swapped),
					  .reads_counter = true};

		group.event = sample_event_of_id(shard->header, group.counter);
		if (group.event == NO_ID)
			shard->tally.damaged_records++;
		else
			add_sample(shard, pending, group, load_u64(entry, swapped));
	}
}

static void drain_queue(struct shard *shard, size_t leave)
{
	struct shard_work *work = shard->work;

	while (work->queued - work->dequeued > leave) {
		struct pending *pending = &work->queue[work->dequeued++ % QUEUE_SIZE];

		if (pending->sample.counters.count)
			add_counters(shard, pending);
		else
			add_sample(shard, pending,
				   (struct raw_group){.event = pending->sample.event},
				   pending->sample.period);
	}
}

static void take_sample(struct shard *shard, const struct record *record)
{
	struct shard_work *work = shard->work;
	struct pending *pending = &work->queue[work->queued % QUEUE_SIZE];
	const struct sample *sample = &pending->sample;

	if (!sample_decode(shard->header, record->body, &pending->sample)) {
		shard->tally.damaged_records++;
		return;
	}
	shard->tally.sample_records++;
	/* An off-CPU sample is written by the kernel, but its address is the program's. */
	pending->misc = shard->header->events.items[sample->event].wait == WAIT_OFF_CPU
				? MISC_MODE_USER
				: record->misc;
	pending->has_chain = false;
	if (shard->pass.skips_stacks)
		pending->sample.chain.count = pending->sample.branches.count = 0;
	if (has_other_stack(shard, sample)) {
		/* There is only one work->chain, so this sample cannot wait in line. */
		drain_queue(shard, 0);
		pending->stack_hash = hash_other_stack(shard, pending);
	} else {
		pending->stack_hash = hash_callchain(sample->chain.bytes, sample->chain.count);
	}
	pending->group_hash =
		hash_group(sample->ip, pack_ids(sample->pid, sample->tid), sample->cpu,
			   sample->event, pending->misc, pending->stack_hash);
	idmap_prefetch(&work->group_of_hash, pending->group_hash);
	idmap_prefetch(&work->address_ids[MODE_USER], sample->ip);
	work->queued++;
	drain_queue(shard, pending->has_chain ? 0 : QUEUE_SIZE - 1);
}

/* What is needed of a sample with the plain layout, if its group is known. */
struct plain_sample {
	const uint8_t *record;
	uint64_t group_hash, time;
	uint32_t period;
};

/* False for a record that needs more than that, or is damaged. */
static inline bool decode_plain(const struct shard *shard, const struct plain_layout *layout,
				const struct record *record, struct plain_sample *out)
{
	const uint8_t *body = record->body.at;
	size_t size = cursor_left(&record->body);

	if (record->type != RECORD_SAMPLE || size < layout->size)
		return false;
	uint64_t words = layout->chain == NO_ID ? 0 : load_u64(body + layout->chain, false);
	uint64_t period = layout->period == NO_ID ? shard->header->events.items[0].fixed_period
						  : load_u64(body + layout->period, false);

	if (words > (size - layout->size) / 8 || period >= WIDE_PERIOD)
		return false;
	uint64_t hash = hash_group(
		load_u64(body + layout->ip, false),
		pack_ids(load_u32(body + layout->task, false),
			 load_u32(body + layout->task + 4, false)),
		layout->cpu == NO_ID ? NO_ID : load_u32(body + layout->cpu, false), 0, record->misc,
		shard->pass.skips_stacks ? 0 : hash_callchain(body + layout->size, words));

	*out = (struct plain_sample){body - RECORD_HEADER_SIZE, hash,
				     load_u64(body + layout->time, false), (uint32_t)period};
	return true;
}

static inline void add_plain(struct shard *shard, const struct plain_sample *sample,
			     const uint8_t *batch_end)
{
	uint32_t group = idmap_get(&shard->work->group_of_hash, sample->group_hash);

	if (group == NO_ID) {
		struct cursor rest = {.at = sample->record, .end = batch_end};
		struct record record;

		if (record_next(&rest, &record) == FRAMING_WHOLE)
			take_sample(shard, &record);
		drain_queue(shard, 0);
		return;
	}
	shard->work->late_hits += shard->groups.count - group > GROUPS_IN_A_TERM / 2;
	if (shard->pass.deep)
		vec_push(shard->pool, &shard->branch_counts, 0);
	vec_push(shard->pool, &shard->samples,
		 (struct raw_sample){sample->time, sample->period, group});
	shard->samples_of_event[0]++;
	shard->tally.sample_records++;
}

/*
 * Does what take_sample() would, in far fewer instructions where the group is known. Returns the
 * records from the first on that is no plain sample.
 */
static struct cursor take_plain_samples(struct shard *shard, struct cursor records)
{
	const struct plain_layout layout = shard->work->layout;
	struct cursor rest = {.at = records.at, .end = records.end};
	struct plain_sample run[PLAIN_RUN];
	struct record record;

	drain_queue(shard, 0);
	for (size_t count = PLAIN_RUN; count == PLAIN_RUN;) {
		for (count = 0; count < PLAIN_RUN && record_next(&rest, &record) == FRAMING_WHOLE &&
				decode_plain(shard, &layout, &record, &run[count]);
		     count++) {
			idmap_prefetch(&shard->work->group_of_hash, run[count].group_hash);
			records.at = rest.at;
		}
		for (size_t i = 0; i < count; i++)
			add_plain(shard, &run[i], records.end);
	}
	return records;
}

static void take_deferred(struct shard *shard, struct cursor body)
{
	struct trailer trailer = change_take_trailer(shard->header, &body);
	uint64_t cookie = cursor_u64(&body), count = cursor_u64(&body);
	const uint8_t *words = cursor_take(&body, count, 8);

	if (body.overrun) {
		shard->tally.damaged_records++;
		return;
	}
	chain_from_deferred(&shard->work->chain, (struct words){words, count}, body.swapped);
	if (shard->work->chain.depth)
		vec_push(shard->pool, &shard->deferred,
			 (struct raw_deferred){cookie, trailer.tid,
					       intern_chain(shard, trailer.pid)});
}

static void take_change(struct shard *shard, struct record record)
{
	struct change change;
	enum change_outcome outcome = change_decode(shard->pool, shard->header, record, &change);

	shard->tally.damaged_records += outcome == CHANGE_DAMAGED;
	if (outcome == CHANGE_DECODED)
		vec_push(shard->pool, &shard->changes,
			 (struct raw_change){change, samples_in_batch(shard)});
}

static void take_throttle(struct shard *shard, struct record record)
{
	struct throttle throttle = {cursor_u64(&record.body),
				    .stops = record.type == RECORD_THROTTLE};

	cursor_u64(&record.body); /* id */
	throttle.stream = cursor_u64(&record.body);
	if (record.body.overrun)
		shard->tally.damaged_records++;
	else
		vec_push(shard->pool, &shard->throttles, throttle);
}

static void take_other(struct shard *shard, struct record record)
{
	struct task_switch task_switch;

	drain_queue(shard, 0);
	if (header_has_switches(shard->header) &&
	    switch_decode(shard->header, record, &task_switch))
		vec_push(shard->pool, &shard->switches, task_switch);
	switch (record.type) {
	case RECORD_LOST:
		cursor_u64(&record.body); /* id */
		shard->tally.lost_records += cursor_u64(&record.body);
		break;
	case RECORD_LOST_SAMPLES:
		if (!(record.misc & MISC_DROPPED_BY_FILTER))
			shard->tally.lost_samples += cursor_u64(&record.body);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		take_throttle(shard, record);
		break;
	case RECORD_AUXTRACE:
		shard->tally.trace_bytes += cursor_u64(&record.body);
		break;
	case RECORD_DEFERRED_CALLCHAIN:
		take_deferred(shard, record.body);
		break;
	default:
		if (!shard->pass.deep && record.type < RECORD_ATTR)
			take_change(shard, record);
	}
}

static void add_mark(struct shard *shard, size_t number)
{
	vec_push(shard->pool, &shard->marks,
		 (struct batch_mark){number, shard->samples.count, shard->wide_periods.count,
				     shard->changes.count, shard->branches.count,
				     shard->switches.count});
}

void shard_take_batch(struct shard *shard, const struct batch *batch)
{
	struct shard_work *work = shard->work;
	struct cursor records = batch->records;
	size_t groups_before = shard->groups.count;
	struct record record;

	add_mark(shard, batch->number);
	for (;;) {
		if (work->meets_known_groups)
			records = take_plain_samples(shard, records);
		if (record_next(&records, &record) != FRAMING_WHOLE)
			break;
		if (record.type == RECORD_SAMPLE)
			take_sample(shard, &record);
		else
			take_other(shard, record);
	}
	drain_queue(shard, 0);
	work->meets_known_groups =
		work->layout.applies &&
		(shard->groups.count - groups_before) * LEAST_SAMPLES_A_NEW_GROUP <
			samples_in_batch(shard);
}

void shard_finish(struct shard *shard)
{
	add_mark(shard, SIZE_MAX);
	trie_freeze(&shard->stacks);
	pool_destroy(TAKE(shard->work)->pool);
}
