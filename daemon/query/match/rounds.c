/* The two ways in which anything pairs. */
#include "base/job.h"
#include "query/match/match.h"

#define SEVERAL (NO_ID - 1)
#define MAX_SCORED_PAIRS 65536

static struct idmap index_keys(struct pool *pool, const match_item_vec *items)
{
	struct idmap by_key = {.pool = pool};

	idmap_reserve(&by_key, items->count);
	for (uint32_t i = 0; i < items->count; i++) {
		uint64_t key = items->items[i].key;

		if (key && idmap_get_or_put(&by_key, key, i) != i)
			idmap_put(&by_key, key, SEVERAL);
	}
	return by_key;
}

void match_unique_keys(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
		       void (*join)(void *context, void *old, void *new), void *context)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap olds = index_keys(scratch, old), news = index_keys(scratch, new);

	job_poll();
	vec_each (item, new) {
		uint32_t partner = idmap_get(&olds, item->key);

		if (partner < SEVERAL && idmap_get(&news, item->key) != SEVERAL)
			join(context, old->items[partner].thing, item->thing);
	}
}

struct favourite {
	double score;
	uint32_t partner;
};

static void consider(struct favourite *favourite, double score, uint32_t partner)
{
	if (score >= favourite->score)
		*favourite =
			(struct favourite){score, score > favourite->score ? partner : SEVERAL};
}

size_t match_best_scores(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
			 double (*score)(void *context, void *old, void *new),
			 void (*join)(void *context, void *old, void *new), void *context)
{
	if (old->count * new->count > MAX_SCORED_PAIRS)
		return old->count + new->count;
	SCRATCH_POOL(scratch, pool);
	struct favourite *of_old = pool_new_array(scratch, struct favourite, old->count);
	struct favourite *of_new = pool_new_array(scratch, struct favourite, new->count);

	for (uint32_t o = 0; o < old->count; o++) {
		job_poll();
		for (uint32_t n = 0; n < new->count; n++) {
			double together = score(context, old->items[o].thing, new->items[n].thing);

			consider(&of_old[o], together, n);
			consider(&of_new[n], together, o);
		}
	}
	for (uint32_t o = 0; o < old->count; o++)
		if (of_old[o].score > 0 && of_old[o].partner != SEVERAL &&
		    of_new[of_old[o].partner].partner == o)
			join(context, old->items[o].thing, new->items[of_old[o].partner].thing);
	return 0;
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(((const struct match_item *)a)->key, ((const struct match_item *)b)->key);
}

/* Takes those with the key off the front of a sorted list. */
static match_item_vec take_key(match_item_vec *rest, uint64_t key)
{
	match_item_vec taken = {.items = rest->items};

	for (; rest->count && rest->items->key == key; rest->items++, rest->count--)
		taken.count++;
	return taken;
}

size_t match_best_of_each_key(struct pool *pool, match_item_vec *old, match_item_vec *new,
			      double (*score)(void *context, void *old, void *new),
			      void (*join)(void *context, void *old, void *new), void *context)
{
	size_t skipped = 0;

	vec_sort(old, compare_keys);
	vec_sort(new, compare_keys);
	for (match_item_vec olds = *old, news = *new; olds.count &&news.count;) {
		uint64_t key = LESSER(olds.items->key, news.items->key);
		match_item_vec these = take_key(&olds, key), those = take_key(&news, key);

		if (key && these.count && those.count)
			skipped += match_best_scores(pool, &these, &those, score, join, context);
	}
	return skipped;
}

void warn_of_pairing_limit(const struct query *query, size_t skipped, const char *what)
{
	if (skipped)
		warnings_add(query->warnings, "pairing-limit",
			     "too many %s look alike to compare each with each, so renamed ones "
			     "can show as gone and new; compare closer builds, or name pairs of "
			     "functions with --pair",
			     what);
}
