#include "query/row_code.h"

#include "query/match/match.h"

/* A percentage of a side's total. */
#define LEAST_SHARE_COMPARED 0.2

struct row_code *row_code_create(struct query *query, const struct family *family)
{
	struct row_code code = {query,
				family,
				code_changes_create(query, query->side_count - 1),
				{.pool = query->pool}};

	return pool_copy(query->pool, &code, sizeof(code));
}

static bool matters(const struct family *family, const struct weight *weights)
{
	const struct query *query = family->query;

	for (uint32_t side = 0; side < query->side_count; side++)
		if (query_share(query, side, query_sum(query, side, weights)) >=
		    LEAST_SHARE_COMPARED)
			return true;
	return judge_row(family, query->side_count - 1, weights).significant;
}

/* A query without lines has paired no files, and has no reason to warn that a text is missing. */
static void pair_files(struct query *query)
{
	if (query->request->needs & NEED_LINES)
		return;
	struct query_request *request = pool_copy(query->pool, query->request, sizeof(*request));

	request->warns_of_its_sources = true;
	query->request = request;
	match_sampled_files(query);
}

static enum code_change change_of_function(struct row_code *code, uint32_t function,
					   const struct weight *weights)
{
	if (function == NO_ID || !matters(code->family, weights))
		return CODE_CHANGE_UNKNOWN;
	if (!code->known.count)
		pair_files(code->query);
	if (idmap_get(&code->known, function) == NO_ID)
		idmap_put(&code->known, function, code_change_of(code->changes, function));
	return idmap_get(&code->known, function);
}

enum code_change row_code_change(struct row_code *code, uint32_t function, uint32_t line,
				 const struct weight *weights)
{
	const struct query *query = code->query;

	if (line != NO_ID && query->pairs.lines.items[line].status != LINE_UNCHANGED)
		return CODE_EDITED;
	enum code_change change = change_of_function(code, function, weights);

	/* Nothing says whether an edit elsewhere in its function changed a line's machine code. */
	return line != NO_ID && change == CODE_EDITED ? CODE_CHANGE_UNKNOWN : change;
}
