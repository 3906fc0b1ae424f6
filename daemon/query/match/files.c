/* Pairs source files. */
#include "base/hash.h"
#include "base/path.h"
#include "query/match/match.h"

/* Two texts that have less than this in common are different files, if their places differ too. */
#define LEAST_LIKENESS 0.5

const char *path_in_build_tree(const struct source_file *file)
{
	const char *below = file && file->compilation_folder
				    ? path_below(file->path, file->compilation_folder)
				    : NULL;

	return below || !file ? below : file->path;
}

/* A file of one side. */
struct file_candidate {
	struct file_member *member;
	uint32_t side, key, pair;
	bool is_of_system, taken;
};

struct file_matcher {
	struct query *query;
	struct pool *scratch;
	VEC(struct file_candidate) old, new;
};

struct file_key {
	uint64_t side, path;
};

static struct file_key key_of(uint32_t side, const struct source_file *file)
{
	return (struct file_key){side, hash_text(file->path, 0)};
}

uint32_t match_file_pair(const struct query *query, uint32_t side, const struct source_file *file)
{
	struct file_key key = key_of(side, file);

	return query->pairs.file_of_key
		.items[interner_find(&query->pairs.file_keys, &key, sizeof(key))];
}

static void join(UNUSED void *context, void *old, void *new)
{
	struct file_candidate *first_member = old, *new_member = new;

	new_member->pair = first_member->pair;
	first_member->taken = new_member->taken = true;
}

/* Below 0 if there is no telling. */
static double text_likeness(const struct file_matcher *matcher, const struct file_candidate *a,
			    const struct file_candidate *b)
{
	if (matcher->query->request->by_name)
		return -1;
	const struct source_text *old = match_source_of(matcher->query, a->member, a->side)->text;
	const struct source_text *new = match_source_of(matcher->query, b->member, b->side)->text;

	if (!old || !new)
		return -1;
	return old->hash == new->hash ? 1 : source_text_similarity(matcher->scratch, old, new);
}

static bool share_folder(const char *path, const char *other)
{
	size_t length = (size_t)(base_name(path) - path);

	return length == (size_t)(base_name(other) - other) && !memcmp(path, other, length);
}

/* Two checkouts side by side have other folders, and the files that already pair show which. */
static bool have_paired_neighbours(const struct file_matcher *matcher,
				   const struct file_candidate *a, const struct file_candidate *b)
{
	vec_each (pair, &matcher->query->pairs.files)
		if (pair->sides[a->side].file && pair->sides[b->side].file &&
		    share_folder(pair->sides[a->side].path, a->member->path) &&
		    share_folder(pair->sides[b->side].path, b->member->path))
			return true;
	return false;
}

static double score_same_name(void *context, void *old, void *new)
{
	const struct file_candidate *a = old, *b = new;
	size_t shared = path_shared_suffix(a->member->path, b->member->path);
	bool moved = !same_text(path_in_build_tree(a->member->file),
				path_in_build_tree(b->member->file));
	double likeness = shared == 1 && moved ? text_likeness(context, a, b) : 1;

	return likeness >= 0 && likeness < LEAST_LIKENESS && !have_paired_neighbours(context, a, b)
		       ? 0
		       : (double)shared;
}

static double score_renamed(void *context, void *old, void *new)
{
	const struct file_matcher *matcher = context;
	const struct file_candidate *a = old, *b = new;

	if (matcher->query->request->by_name || a->is_of_system || b->is_of_system)
		return 0;
	double likeness = text_likeness(matcher, a, b);
	const char *renamed = likeness < 0
				      ? NULL
				      : source_renamed_to(matcher->query->pairs.origins[a->side],
							  a->member->source->path);

	if (renamed && same_text(renamed, b->member->source->path))
		return 2;
	return likeness >= LEAST_LIKENESS ? likeness : 0;
}

static uint64_t key_of_path(const struct file_member *member)
{
	return hash_text(member->path, 0);
}

/* The last folder and the name: two trees mostly differ further up. */
static uint64_t key_of_ending(const struct file_member *member)
{
	const char *ending = base_name(member->path);

	for (ending -= ending > member->path; ending > member->path && ending[-1] != '/';)
		ending--;
	return hash_text(ending, 0);
}

static void gather(struct file_matcher *matcher, uint64_t (*key)(const struct file_member *),
		   match_item_vec *old, match_item_vec *new)
{
	old->count = new->count = 0;
	vec_each (candidate, &matcher->old)
		if (!candidate->taken)
			vec_push(matcher->scratch, old,
				 (struct match_item){key ? key(candidate->member) : 0, candidate});
	vec_each (candidate, &matcher->new)
		if (!candidate->taken)
			vec_push(matcher->scratch, new,
				 (struct match_item){key ? key(candidate->member) : 0, candidate});
}

static void run_file_rounds(struct file_matcher *matcher)
{
	match_item_vec old = {0}, new = {0};

	gather(matcher, key_of_path, &old, &new);
	match_unique_keys(matcher->scratch, &old, &new, join, NULL);
	gather(matcher, key_of_ending, &old, &new);
	match_unique_keys(matcher->scratch, &old, &new, join, NULL);
	gather(matcher, NULL, &old, &new);
	warn_of_pairing_limit(
		matcher->query,
		match_best_scores(matcher->scratch, &old, &new, score_same_name, join, matcher),
		"source files");
	gather(matcher, NULL, &old, &new);
	warn_of_pairing_limit(
		matcher->query,
		match_best_scores(matcher->scratch, &old, &new, score_renamed, join, matcher),
		"source files");
}

static void gather_fresh(struct file_matcher *matcher, const file_use_vec *uses, uint32_t side)
{
	struct pairs *pairs = &matcher->query->pairs;

	vec_each (use, uses) {
		struct file_key key = key_of(side, use->file);

		if (use->side != side ||
		    interner_add(&pairs->file_keys, &key, sizeof(key)) < pairs->file_of_key.count)
			continue;
		struct file_member *member = pool_new(matcher->scratch, struct file_member);

		*member = (struct file_member){
			use->file, use->binary,
			.path = source_origin_map_path(pairs->origins[side], use->file->path)};
		vec_push(matcher->scratch, &matcher->new,
			 (struct file_candidate){member, side, (uint32_t)pairs->file_of_key.count,
						 NO_ID, path_is_of_system(member->path), false});
		vec_push(matcher->query->pool, &pairs->file_of_key, NO_ID);
	}
}

static void gather_waiting(struct file_matcher *matcher, uint32_t side)
{
	const struct query *query = matcher->query;

	for (uint32_t pair = 0; pair < query->pairs.files.count; pair++) {
		struct file_member *members = query->pairs.files.items[pair].sides;
		uint32_t first = 0;

		while (!members[first].file)
			first++;
		if (!members[side].file)
			vec_push(matcher->scratch, &matcher->old,
				 (struct file_candidate){&members[first], first, NO_ID, pair,
							 path_is_of_system(members[first].path),
							 false});
	}
}

void match_files(struct query *query, const file_use_vec *uses)
{
	struct pairs *pairs = &query->pairs;

	for (uint32_t side = 0; side < query->side_count; side++) {
		SCRATCH_POOL(scratch, query->pool);
		struct file_matcher matcher = {.query = query, .scratch = scratch};

		gather_fresh(&matcher, uses, side);
		gather_waiting(&matcher, side);
		if (matcher.old.count && matcher.new.count)
			run_file_rounds(&matcher);
		vec_each (fresh, &matcher.new) {
			if (fresh->pair == NO_ID) {
				fresh->pair = (uint32_t)pairs->files.count;
				vec_push(query->pool, &pairs->files,
					 (struct file_pair){pool_new_array(query->pool,
									   struct file_member,
									   query->side_count)});
			}
			pairs->files.items[fresh->pair].sides[side] = *fresh->member;
			pairs->file_of_key.items[fresh->key] = fresh->pair;
		}
	}
}

struct pairs pairs_fork(struct pool *pool, const struct pairs *frozen, uint32_t side_count)
{
	struct pairs pairs = *frozen;
	struct file_member *members =
		pool_new_array(pool, struct file_member, pairs.files.count * side_count);

	vec_unshare(pool, &pairs.files);
	vec_each (file, &pairs.files) {
		file->sides = memcpy(members, file->sides, side_count * sizeof(*members));
		members += side_count;
	}
	pairs.file_keys = interner_fork(pool, &frozen->file_keys);
	vec_unshare(pool, &pairs.file_of_key);
	pairs.shares_lines = true;
	pairs.inherited_lines = pairs.lines.count;
	pairs.label_of_function = NULL;
	pairs.sought_revision = pool_copy(pool, frozen->sought_revision, side_count * sizeof(bool));
	pairs.origins = pool_new_array(pool, struct source_origin *, side_count);
	for (uint32_t side = 0; side < side_count; side++)
		pairs.origins[side] = source_origin_fork(pool, frozen->origins[side]);
	return pairs;
}
