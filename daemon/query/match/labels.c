/* What paired functions are called, and which functions a name stands for. */
#include <inttypes.h>

#include "base/job.h"
#include "query/match/candidate.h"

struct label_spelling {
	const char *text;
	uint32_t function, next;
	bool latest; /* as the last side that has the function spells it */
};

struct labels {
	struct idmap first_spelling; /* by hash of its text */
	VEC(struct label_spelling) spellings;
};

const char *reason_name(enum reason reason)
{
	static const char *const names[] = {
		[REASON_ADDRESS] = "address",
		[REASON_NAME] = "name",
		[REASON_BINARY] = "binary",
		[REASON_CLONE] = "clone",
		[REASON_LINE] = "line",
		[REASON_INLINED] = "inlined",
		[REASON_EDITED_LINE] = "edited-line",
		[REASON_DECLARATION] = "declaration",
		[REASON_CODE] = "code",
		[REASON_POOLED] = "pooled",
		[REASON_MANUAL] = "manual",
	};

	return names[reason];
}

const struct function_member *pairs_last_function(const struct query *query, uint32_t function)
{
	const struct function_member *member =
		&query->pairs.functions.items[function].sides[query->side_count - 1];

	while (!member->entry)
		member--;
	return member;
}

/* Its place is read now if the query omits places. */
static const struct function *placed_function(const struct function_member *member)
{
	const struct name_entry *entry = member->entry;

	return entry->function && entry->function->is_unplaced
		       ? functions_of_symbol(member->binary, entry->symbol)
		       : entry->function;
}

static const char *plain_name(struct pool *pool, const struct function_member *member)
{
	if (member->entry->name)
		return member->entry->name;
	return member->dso[0] == '[' ? member->dso : pool_printf(pool, "[%s]", member->dso);
}

static void add_spelling(struct pool *pool, struct labels *labels, const char *text,
			 uint32_t function, bool latest)
{
	uint64_t hash = hash_text(text, 0);
	uint32_t first = idmap_get(&labels->first_spelling, hash);

	if (first != NO_ID && labels->spellings.items[first].function == function)
		return;
	idmap_put(&labels->first_spelling, hash, (uint32_t)labels->spellings.count);
	vec_push(pool, &labels->spellings, (struct label_spelling){text, function, first, latest});
}

static void add_spellings(const struct query *query, struct labels *labels, uint32_t id,
			  uint32_t side)
{
	const struct function_member *member = &query->pairs.functions.items[id].sides[side];
	const struct name_entry *entry = member->entry;

	if (!entry)
		return;
	const char *linkage_name =
		entry->symbol == NO_ID ? NULL
				       : binary_symbol(member->binary, entry->symbol)->linkage_name;
	bool latest = member == pairs_last_function(query, id);

	add_spelling(query->pool, labels, plain_name(query->pool, member), id, latest);
	if (entry->function && !same_text(entry->function->signature, entry->name))
		add_spelling(query->pool, labels, entry->function->signature, id, latest);
	if (linkage_name && !same_text(linkage_name, entry->name)) {
		add_spelling(query->pool, labels, linkage_name, id, latest);
		add_spelling(query->pool, labels, binary_symbol_name(member->binary, entry->symbol),
			     id, latest);
	}
}

static struct labels *labels_of(struct query *query)
{
	struct pairs *pairs = &query->pairs;

	if (pairs->labels)
		return pairs->labels;
	struct labels *labels = pool_new(query->pool, struct labels);

	labels->first_spelling.pool = query->pool;
	idmap_reserve(&labels->first_spelling, pairs->functions.count);
	for (uint32_t id = (uint32_t)pairs->functions.count; id-- > 0;) {
		job_poll_at(id);
		for (uint32_t side = query->side_count; side-- > 0;)
			add_spellings(query, labels, id, side);
	}
	return pairs->labels = labels;
}

void pairs_index_names(struct query *query)
{
	labels_of(query);
}

enum qualifier {
	BY_UNIT,
	BY_DSO,
	BY_PLACE,
	BY_ADDRESS,
	QUALIFIER_COUNT
};

/* What can follow `@`; NULL if the function has no such thing. */
static const char *qualifier_of(struct pool *pool, const struct function_member *member,
				enum qualifier qualifier)
{
	const struct name_entry *entry = member->entry;

	if (qualifier == BY_DSO)
		return member->dso;
	if (qualifier == BY_ADDRESS)
		return entry->symbol == NO_ID
			       ? NULL
			       : pool_printf(pool, "0x%" PRIx64,
					     binary_symbol(member->binary, entry->symbol)->start);
	const struct function *function = placed_function(member);

	if (!function)
		return NULL;
	if (qualifier == BY_UNIT)
		return function->unit || !function->file ? function->unit
							 : base_name(function->file->path);
	return function->file ? pool_printf(pool, "%s:%" PRIu32, base_name(function->file->path),
					    function->line)
			      : NULL;
}

static bool has_qualifier(const struct query *query, uint32_t function, const char *wanted)
{
	for (uint32_t side = 0; side < query->side_count; side++) {
		const struct function_member *member =
			&query->pairs.functions.items[function].sides[side];

		for (enum qualifier qualifier = 0; member->entry && qualifier < QUALIFIER_COUNT;
		     qualifier++)
			if (same_text(qualifier_of(query->pool, member, qualifier), wanted))
				return true;
	}
	return false;
}

static void find_spelled(struct query *query, const char *text, size_t length,
			 const char *qualifier, bool only_latest, id_vec *out)
{
	const struct labels *labels = labels_of(query);

	for (uint32_t at = idmap_get(&labels->first_spelling, hash_bytes(text, length, 0));
	     at != NO_ID; at = labels->spellings.items[at].next) {
		const struct label_spelling *spelling = &labels->spellings.items[at];

		if (strncmp(spelling->text, text, length) == 0 && !spelling->text[length] &&
		    (spelling->latest || !only_latest) &&
		    (!qualifier || has_qualifier(query, spelling->function, qualifier)))
			vec_push(query->pool, out, spelling->function);
	}
}

static id_vec find_called(struct query *query, const char *name, bool only_latest)
{
	const char *at = strrchr(name, '@');
	id_vec called = {0};

	job_poll();
	find_spelled(query, name, strlen(name), NULL, only_latest, &called);
	if (!called.count && at)
		find_spelled(query, name, (size_t)(at - name), at + 1, only_latest, &called);
	return called;
}

/* Whether the text is the pattern with anything in place of each "...". */
static bool fits_folded(const char *text, const char *pattern)
{
	const char *after_gap = NULL, *resume = NULL;

	while (*text || starts_with(pattern, "...")) {
		if (starts_with(pattern, "...")) {
			after_gap = pattern += strlen("...");
			resume = text;
		} else if (*text == *pattern) {
			text++;
			pattern++;
		} else if (after_gap) {
			pattern = after_gap;
			text = ++resume;
		} else {
			return false;
		}
	}
	return !*pattern;
}

/* People copy names from tables, in which template arguments are folded. */
static id_vec find_folded(struct query *query, const char *name)
{
	const struct labels *labels = labels_of(query);
	id_vec called = {0};

	/* The spellings are in falling order of their functions. */
	for (size_t at = labels->spellings.count; at-- > 0;) {
		const struct label_spelling *spelling = &labels->spellings.items[at];

		job_poll_at(at);
		if (fits_folded(spelling->text, name) &&
		    (!called.count || called.items[called.count - 1] != spelling->function))
			vec_push(query->pool, &called, spelling->function);
	}
	return called;
}

static id_vec find_called_in_full(struct query *query, const char *name)
{
	id_vec called = find_called(query, name, true);

	return called.count ? called : find_called(query, name, false);
}

static id_vec find_called_for_short(struct query *query, const char *name)
{
	SCRATCH_POOL(scratch, query->pool);
	const char *untiered = jit_function_name(scratch, name);
	id_vec called = find_called(query, untiered, false);

	if (!called.count && strchr(name, '<') && strstr(name, "..."))
		called = find_folded(query, name);
	if (called.count)
		return called;
	called = pairs_functions_short_for(query, name);
	vec_each (id, &called) {
		const char *first =
			plain_name(scratch, pairs_last_function(query, called.items[0]));
		const char *other = plain_name(scratch, pairs_last_function(query, *id));

		if (short_name_scopes(scratch, first) == short_name_scopes(scratch, other))
			continue;
		warnings_add(query->warnings, "unknown-symbol",
			     "`%s` could be `%s` or `%s`; give more of the name", name, first,
			     other);
		return (id_vec){0};
	}
	return called;
}

id_vec pairs_functions_ever_called(struct query *query, const char *name)
{
	id_vec called = find_called(query, name, false);

	return called.count ? called : find_called_for_short(query, name);
}

id_vec pairs_functions_called(struct query *query, const char *name)
{
	id_vec called = find_called_in_full(query, name);

	return called.count ? called : find_called_for_short(query, name);
}

bool pairs_function_has_steps(const struct query *query, uint32_t function)
{
	const struct function_pair *pair = &query->pairs.functions.items[function];

	for (uint32_t side = 0; side < query->side_count; side++)
		if (pair->sides[side].entry && (pair->unfolded || !pair->sides[side].inlined))
			return true;
	return false;
}

static bool names_another(struct query *query, const char *name, uint32_t function,
			  bool within_binary)
{
	const struct function_pair *pairs = query->pairs.functions.items;
	id_vec called = find_called_in_full(query, name);
	bool found = false;

	vec_each (other, &called)
		found |= *other != function && pairs_function_has_steps(query, *other) &&
			 (!within_binary || pairs[*other].binary == pairs[function].binary);
	vec_release(query->pool, &called);
	return found;
}

static const char *choose_label(struct query *query, uint32_t function)
{
	const struct function_member *member = pairs_last_function(query, function);
	const char *name = plain_name(query->pool, member);
	const char *signature = member->entry->function ? member->entry->function->signature : name;

	if (!names_another(query, name, function, false))
		return name;
	if (!names_another(query, signature, function, false))
		return signature;
	for (enum qualifier qualifier = 0; qualifier < QUALIFIER_COUNT; qualifier++) {
		const char *text = qualifier_of(query->pool, member, qualifier);
		const char *label =
			text ? pool_printf(query->pool, "%s@%s", signature, text) : NULL;

		if (label && !names_another(query, label, function, false))
			return label;
	}
	return signature;
}

const char *pairs_label(struct query *query, uint32_t function)
{
	struct pairs *pairs = &query->pairs;

	if (!pairs->label_of_function)
		pairs->label_of_function =
			pool_new_array(query->pool, const char *, pairs->functions.count);
	const char **label = &pairs->label_of_function[function];

	if (!*label)
		*label = choose_label(query, function);
	return *label;
}

bool pairs_name_is_shared(struct query *query, uint32_t function)
{
	const struct name_entry *entry = pairs_last_function(query, function)->entry;

	return entry->function && names_another(query, entry->name, function, true) &&
	       pairs_label(query, function) != entry->name;
}
