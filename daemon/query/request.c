#include "query/request.h"

#include "query/memo.h"

/*
 * One walk over a request's pointers serves for both copies and keys, so that the two cannot
 * disagree. It changes the request that it is given.
 */
struct request_walk {
	struct pool *pool;
	struct memo_key *key; /* if set, what is pointed to moves into it; else into the pool */
};

static void walk_text(const struct request_walk *walk, const char **text)
{
	if (walk->key)
		memo_key_add_text(walk->key, TAKE(*text));
	else
		*text = pool_strdup(walk->pool, *text);
}

/* The items have no pointers left in them, if they are for a key. */
static void *finish_array(const struct request_walk *walk, void *items, size_t count, size_t size)
{
	if (!walk->key)
		return items;
	memo_key_add(walk->key, count);
	buffer_add(&walk->key->bytes, items, count * size);
	return NULL;
}

#define finish_vec(walk, vec) \
	((vec)->items = finish_array(walk, (vec)->items, (vec)->count, vec_item_size(vec)))

static void walk_texts(const struct request_walk *walk, text_vec *texts)
{
	vec_unshare(walk->pool, texts);
	vec_each (text, texts)
		walk_text(walk, text);
	finish_vec(walk, texts);
}

static void walk_numbers(const struct request_walk *walk, number_vec *numbers)
{
	vec_unshare(walk->pool, numbers);
	finish_vec(walk, numbers);
}

static void walk_side(const struct request_walk *walk, struct side_request *side)
{
	struct selection *own = &side->selection;
	const char **texts[] = {&own->event,
				&own->cpu,
				&own->time,
				&own->benchmark,
				&own->focus,
				&own->ignore,
				&own->context,
				&own->symbols.symfs,
				&own->symbols.buildid_dir,
				&own->symbols.kallsyms,
				&own->symbols.vmlinux};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		walk_text(walk, texts[i]);
	walk_texts(walk, &own->comms);
	walk_texts(walk, &own->labels);
	walk_numbers(walk, &own->pids);
	walk_numbers(walk, &own->tids);
	walk_texts(walk, &side->paths);
	for (size_t i = 0; walk->key && i < side->paths.count; i++)
		memo_key_add_profile(walk->key, side->profiles[i]);
	side->profiles = walk->key ? NULL
				   : pool_copy(walk->pool, side->profiles,
					       side->paths.count * sizeof(struct profile *));
}

static void walk_request(const struct request_walk *walk, struct query_request *request)
{
	vec_each (side, &request->sides)
		walk_side(walk, side);
	finish_vec(walk, &request->sides);
	walk_text(walk, &request->subject);
	walk_text(walk, &request->before);
	walk_text(walk, &request->after);
	walk_text(walk, &request->cwd);
	walk_texts(walk, &request->dsos);
	walk_texts(walk, &request->symbols);
	walk_texts(walk, &request->pairs);
	walk_texts(walk, &request->source_map);
}

struct query_request *query_request_copy(struct pool *pool, const struct query_request *original)
{
	struct query_request *request = pool_copy(pool, original, sizeof(*request));

	vec_unshare(pool, &request->sides);
	return request;
}

struct query_request *query_request_keep(struct pool *pool, const struct query_request *original)
{
	struct query_request *request = query_request_copy(pool, original);

	walk_request(&(struct request_walk){pool, NULL}, request);
	return request;
}

void query_request_add_to_key(struct memo_key *key, const struct query_request *original)
{
	SCRATCH_POOL(scratch, key->bytes.pool);
	struct query_request *request = query_request_copy(scratch, original);

	walk_request(&(struct request_walk){scratch, key}, request);
	memo_key_add(key, *request);
}
