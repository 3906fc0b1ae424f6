#include "symbols/symbol_table.h"

#include "base/job.h"
#include "symbols/demangle.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	PAGE = 4096,
	PREFETCH_DISTANCE = 16
};

struct symbol_start {
	uint64_t start;
	size_t index; /* in the list */
};

static void sort_by_digit(const struct symbol_start *from, struct symbol_start *to, size_t count,
			  unsigned shift)
{
	size_t next[DIGITS + 1] = {0};

	job_poll();
	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A stable radix sort, over the bits that differ. */
static struct symbol_start *sort_by_start(struct pool *pool, const listed_symbol_vec *list)
{
	struct symbol_start *places = pool_new_array(pool, struct symbol_start, list->count);
	uint64_t differing = 0;
	bool sorted = true;

	for (size_t i = 0; i < list->count; i++) {
		places[i] = (struct symbol_start){list->items[i].symbol.start, i};
		differing |= places[i].start ^ places[0].start;
		sorted &= i == 0 || places[i - 1].start <= places[i].start;
	}
	if (sorted)
		return places;
	struct symbol_start *spare = pool_new_array(pool, struct symbol_start, list->count);

	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct symbol_start *from = places;

		if ((differing >> shift) % DIGITS == 0)
			continue;
		sort_by_digit(from, spare, list->count, shift);
		places = spare;
		spare = from;
	}
	return places;
}

/* In the order of addresses, the list is read at random. */
PREFETCHES static inline void prefetch_ahead(const listed_symbol_vec *list,
					     const struct symbol_start *places, size_t at,
					     size_t count)
{
	if (at + PREFETCH_DISTANCE < count) {
		const struct listed_symbol *listed =
			&list->items[places[at + PREFETCH_DISTANCE].index];

		__builtin_prefetch(listed);
		__builtin_prefetch(&listed->scope);
	}
}

static uint64_t end_of(const struct symbol *symbol)
{
	return symbol->start + LESSER(symbol->size, UINT64_MAX - symbol->start);
}

/* Sweeps the addresses upwards. A heap holds the symbols that have begun, the topmost first. */
struct sweep {
	struct pool *pool, *scratch;
	const listed_symbol_vec *list;
	bool inner_wins; /* else the later in the list does */
	VEC(size_t) heap;
	VEC(struct symbol) out;
	uint64_t at;
	size_t last_shown;
};

static bool covers(const struct sweep *sweep, size_t a, size_t b)
{
	const struct listed_symbol *items = sweep->list->items;

	return sweep->inner_wins ? items[a].symbol.start > items[b].symbol.start : a > b;
}

static void heap_push(struct sweep *sweep, size_t index)
{
	size_t at = sweep->heap.count;

	vec_push(sweep->scratch, &sweep->heap, index);
	for (size_t *heap = sweep->heap.items; at && covers(sweep, index, heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	sweep->heap.items[at] = index;
}

static void heap_pop(struct sweep *sweep)
{
	size_t *heap = sweep->heap.items, count = --sweep->heap.count, at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
		child += child + 1 < count && covers(sweep, heap[child + 1], heap[child]);
		if (!covers(sweep, heap[child], heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
}

static void show(struct sweep *sweep, size_t index, uint64_t end)
{
	struct symbol piece = sweep->list->items[index].symbol;

	piece.start = sweep->at;
	piece.size = end - sweep->at;
	if (sweep->out.count && sweep->last_shown == index)
		vec_last(&sweep->out)->size += piece.size;
	else
		vec_push(sweep->pool, &sweep->out, piece);
	sweep->last_shown = index;
	sweep->at = end;
}

static void sweep_to(struct sweep *sweep, uint64_t address)
{
	while (sweep->heap.count) {
		size_t top = sweep->heap.items[0];
		uint64_t end = end_of(&sweep->list->items[top].symbol);

		if (LESSER(end, address) > sweep->at)
			show(sweep, top, LESSER(end, address));
		if (end > address)
			break;
		heap_pop(sweep);
	}
	sweep->at = address;
}

static struct symbol_table flatten(struct sweep *sweep, const struct symbol_start *places,
				   size_t count)
{
	vec_reserve(sweep->pool, &sweep->out, count);
	for (size_t i = 0; i < count; i++) {
		job_poll_at(i);
		prefetch_ahead(sweep->list, places, i, count);
		sweep_to(sweep, places[i].start);
		heap_push(sweep, places[i].index);
	}
	sweep_to(sweep, UINT64_MAX);
	return (struct symbol_table){sweep->out.items, (uint32_t)sweep->out.count};
}

static void mark_contested(listed_symbol_vec *list, const struct symbol_start *places)
{
	struct symbol *furthest = NULL;

	for (size_t i = 0; i < list->count; i++) {
		struct symbol *symbol = &list->items[places[i].index].symbol;

		if (furthest && symbol->start < end_of(furthest) &&
		    !same_text(symbol->linkage_name, furthest->linkage_name))
			symbol->is_contested = furthest->is_contested = true;
		if (!furthest || end_of(symbol) > end_of(furthest))
			furthest = symbol;
	}
}

struct symbol_table symbol_table_of_layers(struct pool *pool, listed_symbol_vec *list)
{
	SCRATCH_POOL(scratch, pool);
	struct sweep sweep = {.pool = pool, .scratch = scratch, .list = list};
	const struct symbol_start *places = sort_by_start(scratch, list);

	mark_contested(list, places);
	return flatten(&sweep, places, list->count);
}

/* Spares the demangling of the commonest aliases: the variants of a constructor or destructor. */
static bool print_alike(const char *a, const char *b)
{
	size_t same = 0;

	if (strcmp(a, b) == 0)
		return true;
	while (a[same] == b[same])
		same++;
	return a[same] && b[same] && starts_with(a, "_Z") && same &&
	       (a[same - 1] == 'C' || a[same - 1] == 'D') &&
	       strcmp(a + same + 1, b + same + 1) == 0;
}

static bool has_better_name(struct pool *scratch, const char *name, const char *rival)
{
	if (print_alike(name, rival))
		return false;
	name = demangle_name(scratch, name);
	rival = demangle_name(scratch, rival);

	int underscores = COMPARE(strspn(name, "_"), strspn(rival, "_"));

	return underscores ? underscores < 0 : strlen(name) > strlen(rival);
}

static bool is_better_alias(struct pool *scratch, const struct listed_symbol *a,
			    const struct listed_symbol *b)
{
	if (!a->symbol.size != !b->symbol.size)
		return a->symbol.size;
	if (a->scope != b->scope)
		return a->scope > b->scope;
	return has_better_name(scratch, a->symbol.linkage_name, b->symbol.linkage_name);
}

static void extend(struct listed_symbol *listed, const struct symbol_start *next)
{
	uint64_t start = listed->symbol.start;
	uint64_t end = next ? next->start : (start + PAGE - 1) / PAGE * PAGE + PAGE;

	if (listed->limit)
		end = next ? LESSER(end, listed->limit) : listed->limit;
	if (!listed->symbol.size && end > start)
		listed->symbol.size = end - start;
}

/* Of several aliases with no size, only the last is given one, and so it is the one that stays. */
static size_t choose_aliases(struct pool *scratch, listed_symbol_vec *list,
			     struct symbol_start *places)
{
	size_t kept = 0;
	uint64_t sized_until = 0;

	for (size_t first = 0, end = 0; first < list->count; first = end) {
		struct listed_symbol *best = NULL, *last = NULL;
		bool is_label = places[first].start < sized_until;

		for (; end < list->count && places[end].start == places[first].start; end++) {
			prefetch_ahead(list, places, end, list->count);
			struct listed_symbol *listed = &list->items[places[end].index];

			if (!listed->symbol.linkage_name)
				continue;
			last = listed;
			is_label &= !listed->symbol.size;
			sized_until = GREATER(sized_until, end_of(&listed->symbol));
		}
		/* A label inside a function is a place in it, and no function of its own. */
		if (!last || is_label)
			continue;
		extend(last, end < list->count ? &places[end] : NULL);
		for (size_t i = first; i < end; i++) {
			struct listed_symbol *alias = &list->items[places[i].index];

			job_poll_at(i);
			if (alias->symbol.linkage_name &&
			    (!best || is_better_alias(scratch, alias, best)))
				best = alias;
		}
		places[kept++] =
			(struct symbol_start){places[first].start, (size_t)(best - list->items)};
	}
	return kept;
}

struct symbol_table symbol_table_of_aliases(struct pool *pool, listed_symbol_vec *list)
{
	SCRATCH_POOL(scratch, pool);
	struct sweep sweep = {.pool = pool, .scratch = scratch, .list = list, .inner_wins = true};
	struct symbol_start *places = sort_by_start(scratch, list);

	return flatten(&sweep, places, choose_aliases(scratch, list, places));
}

uint32_t symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *at = table->symbols;

	if (!table->count)
		return NO_ID;
	for (uint32_t count = table->count; count > 1; count -= count / 2)
		at += at[count / 2].start <= address ? count / 2 : 0;
	return address >= at->start && address - at->start < at->size
		       ? (uint32_t)(at - table->symbols)
		       : NO_ID;
}
