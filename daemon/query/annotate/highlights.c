#include "query/annotate/highlights.h"

enum {
	NEARBY_ROWS = 2
};

static bool changed_surely(const struct annotation *annotation, const struct family *family,
			   uint32_t account)
{
	return account != NO_ID &&
	       judge_row(family, 1, ledger_cost(&annotation->ledger, account).inclusive)
		       .significant;
}

bool annotation_has_highlights(struct annotation *annotation, const struct family *family)
{
	vec_each (hunk, &annotation->hunks.list)
		if (changed_surely(annotation, family, hunk->account))
			return true;
	vec_each (row, &annotation->lines)
		if (row->number != NO_ID && row->number > 0 &&
		    hunk_costs_of_line(&annotation->hunks, row->line) == NO_ID &&
		    changed_surely(annotation, family, row->account))
			return true;
	return false;
}

static bool row_matters(struct annotation *annotation, const struct family *family,
			const struct line_row *row)
{
	uint32_t hunk = hunk_costs_of_line(&annotation->hunks, row->line);

	if (hunk != NO_ID &&
	    changed_surely(annotation, family, annotation->hunks.list.items[hunk].account))
		return true;
	return row->account != NO_ID &&
	       (changed_surely(annotation, family, row->account) ||
		judge_row(family, 1, ledger_cost(&annotation->ledger, row->account).self)
			.significant);
}

void annotation_shorten(struct annotation *annotation, const struct family *family)
{
	const line_row_vec all = annotation->lines;
	size_t next_unlisted = 0;

	annotation->lines = (line_row_vec){0};
	annotation->instructions.count = 0;
	for (size_t row = 0; row < all.count; row++) {
		if (!row_matters(annotation, family, &all.items[row]))
			continue;
		next_unlisted = GREATER(next_unlisted, row - LESSER(row, (size_t)NEARBY_ROWS));
		for (; next_unlisted < LESSER(row + NEARBY_ROWS + 1, all.count); next_unlisted++)
			vec_push(annotation->ledger.query->pool, &annotation->lines,
				 all.items[next_unlisted]);
	}
}
