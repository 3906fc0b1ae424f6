/* Pairs binaries: by name, then across a change of name or version. */
#include <ctype.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "query/match/match.h"
#include "symbols/jit/jit_sources.h"

#define ALL_JIT_MAPS "[JIT]"

/* The dsos of one run that have one name. */
struct named {
	struct run *run;
	uint32_t dso; /* the first of them */
	const char *name;
	uint32_t pair;
	uint32_t last_side; /* that has joined it, if it was the first of its pair */
	struct interner *symbols;
	bool has_hot_main; /* set with `symbols` */
};

struct binary_matcher {
	struct query *query;
	struct pool *scratch;
	struct interner names;
	id_vec pair_of_name;
	/* By a hash of its build-id: a name of a binary that not all runs have, as an index. */
	struct idmap name_of_copies;
	struct interner copy_names;
	VEC(struct named *) first_members; /* by pair id */
};

static const struct dso *dso_of(const struct named *named)
{
	return profile_dso(named->run->profile, named->dso);
}

static const struct build_id *build_id_of(const struct run *run, uint32_t dso)
{
	const struct binary *binary = run->dsos[dso].binding->binary;

	return binary ? binary_build_id(binary) : &profile_dso(run->profile, dso)->code.build_id;
}

/* Sampled or not: a binary that both runs map has not been renamed. */
static bool maps_name(const struct run *run, const char *name)
{
	vec_each (dso, &run->profile->history.dsos.list)
		if (same_text(dso->name, name))
			return true;
	return false;
}

static bool all_runs_map(const struct query *query, const char *name)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (!maps_name(run, name))
			return false;
	return true;
}

static const char *pairing_name(struct binary_matcher *matcher, const struct run *run, uint32_t id)
{
	const struct query *query = matcher->query;
	const struct dso *dso = profile_dso(run->profile, id);
	const struct build_id *build = build_id_of(run, id);

	if (query->request->by_name)
		return dso->name;
	/* The name of a JIT map has its pid, which means nothing in another run. */
	if (dso_is_jit(dso))
		return query->run_count > 1 || query->hides_runtimes ? ALL_JIT_MAPS : dso->name;
	if (dso->code.kind != CODE_FILE || !build->size || all_runs_map(query, dso->name))
		return dso->name;
	/* A program can unpack a library under a new name in each run. All go by the first name. */
	return interner_get(&matcher->copy_names,
			    idmap_get_or_put(&matcher->name_of_copies,
					     hash_bytes(build->bytes, BUILD_ID_MAX, 0),
					     interner_add_text(&matcher->copy_names, dso->name)));
}

bool match_is_one_build(const struct binary *a, const struct binary *b)
{
	return a && b && (a == b || build_id_equal(binary_build_id(a), binary_build_id(b)));
}

static uint64_t key_of_build_id(UNUSED struct pool *pool, const struct named *named)
{
	const struct build_id *id = build_id_of(named->run, named->dso);

	return id->size ? hash_bytes(id->bytes, BUILD_ID_MAX, 0) : 0;
}

static size_t span_of_hash(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return length >= 8 && !isalnum((unsigned char)text[length]) ? length : 0;
}

/* libx.so.1.2 and libx-1.3.so are libxso; so is libx-5f2c9a01d3e4b687.so, as cargo names it. */
static uint64_t key_without_version(struct pool *pool, const struct named *named)
{
	struct buffer letters = {.pool = pool};

	for (const char *at = named->name; *at; at++) {
		if (*at == '-')
			at += span_of_hash(at + 1);
		else if (isalpha((unsigned char)*at) || *at & 0x80)
			buffer_add_char(&letters, *at);
	}
	return hash_text(buffer_text(&letters), 0);
}

static const struct interner *sampled_symbols(struct binary_matcher *matcher, struct named *named)
{
	const struct run *run = named->run;

	if (named->symbols)
		return named->symbols;
	const struct names *names = names_get(matcher->scratch, run->index, named->dso,
					      dso_of(named), run->dsos[named->dso].binding, 0);

	named->symbols = pool_new(matcher->scratch, struct interner);
	*named->symbols = interner_in(matcher->scratch);
	vec_each (entry, &names->entries)
		named->has_hot_main |= same_text(entry->name, "main");
	/* Any two programs have these in common. */
	vec_each (entry, &names->entries)
		if (entry->name && entry->name[0] != '.' && !same_text(entry->name, "main") &&
		    !same_text(entry->name, "_start") && !ends_with(entry->name, "@plt"))
			interner_add(named->symbols, entry->name, strcspn(entry->name, "."));
	return named->symbols;
}

/* app, app-new and app.old, but not libnss_dns.so and libnss_files.so. */
static bool are_variants_of_a_program(const char *a, const char *b)
{
	size_t length = strcspn(a, "-_.");

	return length && length == strcspn(b, "-_.") && memcmp(a, b, length) == 0 &&
	       !strstr(a, ".so") && !strstr(b, ".so");
}

static double likeness(void *context, void *old, void *new)
{
	const struct interner *a = sampled_symbols(context, old),
			      *b = sampled_symbols(context, new);
	size_t fewer = LESSER(a->keys.count, b->keys.count), shared = 0;
	bool variants =
		are_variants_of_a_program(((struct named *)old)->name, ((struct named *)new)->name);

	vec_each (key, &a->keys)
		shared += interner_find(b, key->bytes, key->size) != NO_ID;
	if (shared && (shared * 2 >= fewer || variants))
		return 1 + (double)shared / (double)(a->keys.count + b->keys.count - shared);
	if (variants && fewer <= 1)
		return 0.5;
	/* A program that does all its work in main has no other name to be known by. */
	return !fewer && ((struct named *)old)->has_hot_main && ((struct named *)new)->has_hot_main
		       ? 0.25
		       : 0;
}

static void join(void *context, void *old, void *new)
{
	const struct binary_matcher *matcher = context;
	struct named *first_member = old, *new_member = new;

	new_member->pair = first_member->pair;
	first_member->last_side = new_member->run->side;
	matcher->query->pairs.binaries.items[first_member->pair].renamed = true;
}

typedef VEC(struct named *) named_vec;

static void gather_items(struct binary_matcher *matcher, const named_vec *fresh,
			 match_item_vec *old, match_item_vec *new)
{
	const struct run *run = fresh->items[0]->run;

	old->count = new->count = 0;
	vec_each (named, fresh)
		if ((*named)->pair == NO_ID && dso_is_program(dso_of(*named)) &&
		    !maps_name(matcher->query->runs, (*named)->name))
			vec_push(matcher->scratch, new, (struct match_item){.thing = *named});
	vec_each (first_member, &matcher->first_members)
		if (new->count && (*first_member)->last_side != run->side &&
		    dso_is_program(dso_of(*first_member)) && !maps_name(run, (*first_member)->name))
			vec_push(matcher->scratch, old,
				 (struct match_item){.thing = *first_member});
}

static void pair_renamed(struct binary_matcher *matcher, const named_vec *fresh)
{
	uint64_t (*const keys[])(struct pool *, const struct named *) = {key_of_build_id,
									 key_without_version};
	match_item_vec old = {0}, new = {0};

	for (size_t round = 0; round < COUNT_OF(keys); round++) {
		gather_items(matcher, fresh, &old, &new);
		vec_each (item, &old)
			item->key = keys[round](matcher->scratch, item->thing);
		vec_each (item, &new)
			item->key = keys[round](matcher->scratch, item->thing);
		match_unique_keys(matcher->scratch, &old, &new, join, matcher);
	}
	gather_items(matcher, fresh, &old, &new);
	warn_of_pairing_limit(
		matcher->query,
		match_best_scores(matcher->scratch, &old, &new, likeness, join, matcher),
		"binaries");
}

static void start_pair(struct binary_matcher *matcher, struct named *named)
{
	struct query *query = matcher->query;

	named->pair = (uint32_t)query->pairs.binaries.count;
	vec_push(query->pool, &query->pairs.binaries,
		 (struct binary_pair){.sides = pool_new_array(query->pool, struct binary_member,
							      query->side_count)});
	vec_push(matcher->scratch, &matcher->first_members, named);
}

/* Gives a pair to each name of the run that has none. */
static void pair_names(struct binary_matcher *matcher, struct run *run)
{
	const struct query *query = matcher->query;
	named_vec fresh = {0};

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++) {
		if (!run->dsos[dso].binding)
			continue;
		const char *name = pairing_name(matcher, run, dso);
		uint32_t id = interner_add_text(&matcher->names, name);

		if (id < matcher->pair_of_name.count)
			matcher->first_members.items[matcher->pair_of_name.items[id]]->last_side =
				run->side;
		else if (id == matcher->pair_of_name.count + fresh.count)
			vec_push(matcher->scratch, &fresh,
				 pool_copy(matcher->scratch,
					   &(struct named){run, dso, name, NO_ID,
							   .last_side = run->side},
					   sizeof(struct named)));
	}
	if (fresh.count && run->side > 0 && !query->request->by_name)
		pair_renamed(matcher, &fresh);
	vec_each (named, &fresh) {
		if ((*named)->pair == NO_ID)
			start_pair(matcher, *named);
		vec_push(matcher->scratch, &matcher->pair_of_name, (*named)->pair);
	}
}

static void add_dso(struct binary_matcher *matcher, struct run *run, uint32_t id)
{
	const struct dso *dso = profile_dso(run->profile, id);
	const char *name = pairing_name(matcher, run, id);
	uint32_t pair_id = matcher->pair_of_name.items[interner_add_text(&matcher->names, name)];
	struct binary_pair *pair = &matcher->query->pairs.binaries.items[pair_id];
	struct binary_member *member = &pair->sides[run->side];
	const struct named *first_member = matcher->first_members.items[pair_id];
	const struct binary *binary = run->dsos[id].binding->binary,
			    *first = first_member->run->dsos[first_member->dso].binding->binary;

	run->dsos[id].binary = pair_id;
	if (!member->name)
		*member = (struct binary_member){dso->name, dso->code.path};
	else if (!same_text(member->name, dso->name))
		member->name = name;
	if (run->side == first_member->run->side)
		return;
	pair->renamed |= !same_text(dso->name, dso_of(first_member)->name);
	/* Nothing identifies the scripts of a run, so their sources have to be compared. */
	pair->rebuilt |=
		binary && first && !match_is_one_build(binary, first) &&
		(!dso_is_jit(dso) ||
		 (binary_is_jit(binary) && functions_have_lines(run->dsos[id].binding->binary)));
}

void match_binaries(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	struct binary_matcher matcher = {query, scratch, .names = interner_in(scratch),
					 .name_of_copies.pool = scratch,
					 .copy_names = interner_in(scratch)};

	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		pair_names(&matcher, run);
		for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
			if (run->dsos[dso].binding)
				add_dso(&matcher, run, dso);
	}
}

const char *pairs_comm_on(const struct query *query, uint32_t side, const char *comm,
			  uint32_t other)
{
	vec_each (binary, &query->pairs.binaries) {
		const char *own = binary->sides[side].name, *theirs = binary->sides[other].name;

		if (binary->renamed && own && theirs && strncmp(own, comm, COMM_LENGTH) == 0)
			return pool_strndup(query->pool, theirs, COMM_LENGTH);
	}
	return comm;
}
