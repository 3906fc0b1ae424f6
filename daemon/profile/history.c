#include "profile/history.h"

#include "base/guard.h"
#include "base/job.h"

enum {
	KERNEL_SPACE
};

static uint32_t add_space(struct history *history, uint32_t parent)
{
	vec_push(history->pool, &history->spaces,
		 (struct space){.parent = parent, .forked_at = (uint32_t)history->changes.count});
	return (uint32_t)history->spaces.count - 1;
}

/* The state that the changes so far have left, or NULL. */
static struct state *latest(const struct timelines *timelines, uint32_t number)
{
	uint32_t id = idmap_get(&timelines->by_number, number);

	return id == NO_ID ? NULL : vec_last(&timelines->states.items[id]);
}

static void add_state(struct history *history, struct timelines *timelines, uint32_t number,
		      struct state state)
{
	uint32_t id =
		idmap_get_or_put(&timelines->by_number, number, (uint32_t)timelines->states.count);

	if (id == timelines->states.count)
		vec_push(history->pool, &timelines->states,
			 (__typeof__(timelines->states.items[0])){0});
	vec_push(history->pool, &timelines->states.items[id], state);
}

void history_init(struct history *history, struct pool *pool)
{
	*history = (struct history){.pool = pool,
				    .names = interner_in(pool),
				    .processes.by_number.pool = pool,
				    .threads.by_number.pool = pool};
	dso_table_init(&history->dsos, pool);
	add_space(history, NO_ID);
	add_state(history, &history->threads, 0,
		  (struct state){.name = interner_keep(&history->names, "swapper")});
}

static uint32_t space_of_process(struct history *history, uint32_t pid)
{
	if (!latest(&history->processes, pid))
		add_state(history, &history->processes, pid,
			  (struct state){.space = add_space(history, NO_ID)});
	return latest(&history->processes, pid)->space;
}

static void apply_map(struct history *history, const struct change *change, uint32_t now)
{
	uint32_t space =
		change->kind == CHANGE_MAP ? space_of_process(history, change->pid) : KERNEL_SPACE;
	struct map map = {
		.start = change->start, .end = change->start + change->length, .since = now};

	map.dso = dso_table_add(&history->dsos, change, &map.first_offset);
	/*
	 * A kernel that hides its addresses is mapped at 0, with no length. So are its modules, of
	 * which the last would otherwise get all of the kernel's samples.
	 */
	if (map.start == 0 && history->dsos.list.items[map.dso].code.kind == CODE_MODULE)
		return;
	if (map.end < map.start || (map.end == 0 && change->kind == CHANGE_KERNEL_MAP))
		map.end = UINT64_MAX;
	vec_push(history->pool, &history->spaces.items[space].maps, map);
}

/* A thread's first name also names what it did before. */
static void apply_name(struct history *history, const struct change *change, uint32_t now)
{
	struct state *thread = latest(&history->threads, change->tid);
	const char *name = interner_keep(&history->names, change->name);

	if (thread && !thread->name)
		thread->name = name;
	else
		add_state(history, &history->threads, change->tid,
			  (struct state){.since = thread ? now : 0, .name = name});
}

/* Exec clears no maps: the samples taken inside it still have the old program on their stack. */
static void apply_fork(struct history *history, const struct change *change, uint32_t now)
{
	const struct state *parent = latest(&history->threads, change->parent_tid);

	add_state(history, &history->threads, change->tid,
		  (struct state){.since = now, .name = parent ? parent->name : NULL});
	if (change->pid == change->parent_pid || change->pid != change->tid)
		return;
	parent = change->copies_maps ? latest(&history->processes, change->parent_pid) : NULL;

	uint32_t space = add_space(history, parent ? parent->space : NO_ID);

	add_state(history, &history->processes, change->pid,
		  (struct state){.since = now, .space = space});
}

void history_apply(struct history *history, const struct change *change, struct instant when)
{
	if (history->changes.count == UINT32_MAX - 1)
		guard_raise(error_new(ERROR_LIMIT, "more than 2^32 mappings and tasks"));
	vec_push(history->pool, &history->changes, when);

	uint32_t now = (uint32_t)history->changes.count;

	job_poll_at(now);
	if (change->kind == CHANGE_NAME)
		apply_name(history, change, now);
	else if (change->kind == CHANGE_FORK)
		apply_fork(history, change, now);
	else if (change->kind == CHANGE_EXIT) /* its maps stay, as samples can follow */
		dso_table_note_exit(&history->dsos, change->pid);
	else
		apply_map(history, change, now);
}

void history_seal(struct history *history, const struct header *header)
{
	dso_table_finish(&history->dsos, header);
	vec_each (space, &history->spaces) {
		/* Skip ancestors that mapped nothing, so that a long line of forks is quick. */
		if (space->parent != NO_ID) {
			const struct space *parent = &history->spaces.items[space->parent];

			if (!parent->maps.count || parent->maps.items[0].since > space->forked_at) {
				space->forked_at = parent->forked_at;
				space->parent = parent->parent;
			}
		}
		if (space->parent != NO_ID)
			space->ancestors = history->spaces.items[space->parent].ancestors + 1;
		history->forks_too_deep |= space->ancestors > MAX_FORK_DEPTH;
		space_seal(space, history->pool);
	}
}

bool history_has_maps(const struct history *history, uint32_t pid)
{
	const struct state *process = latest(&history->processes, pid);
	const struct space *space = process ? &history->spaces.items[process->space] : NULL;

	return space && (space->maps.count || space->parent != NO_ID);
}

uint32_t history_moment(const struct history *history, struct instant when)
{
	size_t low = 0, high = history->changes.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (instant_compare(history->changes.items[middle], when) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)low;
}

void history_orders(const struct history *history, struct span span, uint64_t *first,
		    uint64_t *last)
{
	const struct instant *changes = history->changes.items;
	uint64_t began = span.from ? changes[span.from - 1].order : 0;
	uint64_t ended = span.until == UINT32_MAX ? UINT64_MAX : changes[span.until - 1].order;
	bool any = began < ended;

	*first = any ? began + 1 : 1;
	*last = any ? ended - 1 : 0;
}

static const struct state *state_at(const struct timelines *timelines, uint32_t number,
				    uint32_t moment, struct span *span)
{
	uint32_t id = idmap_get(&timelines->by_number, number);

	if (id == NO_ID)
		return NULL;
	const struct state *states = timelines->states.items[id].items;
	size_t count = timelines->states.items[id].count, low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (states[middle].since <= moment)
			low = middle + 1;
		else
			high = middle;
	}
	span_narrow(span, (struct span){low ? states[low - 1].since : 0,
					low < count ? states[low].since : UINT32_MAX});
	return low ? &states[low - 1] : NULL;
}

const char *history_name(const struct history *history, uint32_t tid, uint32_t moment,
			 struct span *span)
{
	const struct state *thread = state_at(&history->threads, tid, moment, span);

	return thread ? thread->name : NULL;
}

static const struct map *find_user_map(const struct history *history, uint32_t pid,
				       uint64_t address, uint32_t moment, struct span *span)
{
	const struct state *process = state_at(&history->processes, pid, moment, span);

	if (!process)
		return NULL;
	const struct space *space = &history->spaces.items[process->space];
	const struct map *map = space_find(space, address, moment, span);

	for (size_t depth = 0; !map && space->parent != NO_ID && depth < MAX_FORK_DEPTH; depth++) {
		uint32_t forked_at = space->forked_at;
		struct span fixed_by_the_fork = SPAN_ALWAYS;

		space = &history->spaces.items[space->parent];
		map = space_find(space, address, forked_at, &fixed_by_the_fork);
	}
	return map;
}

struct code_place history_place(const struct history *history, uint32_t pid, enum address_mode mode,
				uint64_t address, uint32_t moment, struct span *span)
{
	const struct map *map = NULL;

	if (mode == MODE_USER || mode == MODE_EITHER)
		map = find_user_map(history, pid, address, moment, span);
	if (!map && (mode == MODE_KERNEL || mode == MODE_EITHER))
		map = space_find(&history->spaces.items[KERNEL_SPACE], address, moment, span);
	/* Code without frame pointers leaves junk for callers, and all junk is alike. */
	if (!map)
		return (struct code_place){mode == MODE_EITHER ? address : 0,
					   mode == MODE_KERNEL ? DSO_UNKNOWN_KERNEL : DSO_UNKNOWN};
	return (struct code_place){address - map->start + map->first_offset, map->dso};
}
