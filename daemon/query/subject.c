#include "query/subject.h"

#include "base/buffer.h"
#include "base/job.h"

enum {
	CANDIDATES_LISTED = 12
};

static const char *listed(struct query *query, const id_vec *functions)
{
	struct buffer list = {.pool = query->pool};

	for (size_t i = 0; i < LESSER(functions->count, (size_t)CANDIDATES_LISTED); i++)
		buffer_printf(&list, "%s`%s`", i ? ", " : "",
			      pairs_label(query, functions->items[i]));
	if (functions->count > CANDIDATES_LISTED)
		buffer_printf(&list, " and %zu more", functions->count - CANDIDATES_LISTED);
	return buffer_text(&list);
}

/* One holds the other, as when a namespace is left out or a suffix is added. */
static bool resembles(const char *known, const char *name)
{
	return known && (strcasestr(known, name) ||
			 (strlen(known) * 2 > strlen(name) && strcasestr(name, known)));
}

static struct error *refuse_unknown(struct query *query, const char *name)
{
	id_vec similar = {0};

	for (uint32_t id = 0; id < query->pairs.functions.count; id++) {
		job_poll_at(id);
		if (resembles(pairs_last_function(query, id)->entry->name, name))
			vec_push(query->pool, &similar, id);
	}
	if (!similar.count)
		return error_new(ERROR_UNKNOWN_SYMBOL,
				 "no sample is in or under a function called `%s`; "
				 "'perfq report' lists the functions",
				 name);
	return error_new(ERROR_UNKNOWN_SYMBOL,
			 "no sample is in or under a function called `%s`; give --symbol one of "
			 "these similar names: %s",
			 name, listed(query, &similar));
}

struct error *subject_find(struct query *query, const char *name, uint32_t *function)
{
	id_vec called = pairs_functions_called(query, name), candidates = {0};

	if (!called.count)
		called = pairs_functions_short_for(query, name);
	vec_each (id, &called)
		if (pairs_function_has_steps(query, *id) &&
		    (!candidates.count || *vec_last(&candidates) != *id))
			vec_push(query->pool, &candidates, *id);
	if (!candidates.count)
		return refuse_unknown(query, name);
	if (candidates.count > 1)
		return error_new(ERROR_AMBIGUOUS_SYMBOL,
				 "%zu functions are called `%s`; give --symbol one of these: %s",
				 candidates.count, name, listed(query, &candidates));
	*function = candidates.items[0];
	return NULL;
}
