#include "query/annotate/file_lines.h"

#include "base/job.h"
#include "query/compare.h"
#include "query/frozen.h"
#include "source/kept.h"

/* The costs of a file's lines. */
struct line_sums {
	struct ledger ledger;
	uint32_t file, total;
	uint32_t *account_of_line;
};

struct caller_search {
	struct line_callers *found;
	bool *is_wanted; /* by line */
	struct idmap ids;
};

static uint32_t account_of_caller(struct caller_search *search, uint32_t line, uint32_t function)
{
	struct line_callers *found = search->found;
	uint32_t id = idmap_get_or_put(&search->ids, pack_ids(line, function),
				       (uint32_t)found->list.count);

	if (id == found->list.count)
		vec_push(found->ledger.query->pool, &found->list,
			 (struct line_caller){line, function, ledger_account(&found->ledger), 0});
	return found->list.items[id].account;
}

static bool is_in_the_file(const void *owner, const struct step *step)
{
	const struct line_sums *sums = owner;

	return step->line != NO_ID &&
	       sums->ledger.query->pairs.lines.items[step->line].file == sums->file;
}

/* Compilers give line 0 to code that stems from no one line. */
static bool has_a_number(const struct query *query, const struct ledger_site *site)
{
	return query->pairs.lines.items[site->walk.step->line].sides[site->run->side] != 0;
}

static void post_to_lines(void *owner, struct ledger_site *site)
{
	struct line_sums *sums = owner;
	struct ledger *ledger = &sums->ledger;

	while (context_walk_next(&site->walk)) {
		const struct step *step = site->walk.step;
		bool is_self = site_step_is_innermost(site);

		if (!is_in_the_file(sums, step) || !site_step_counts(ledger->query, site))
			continue;
		ledger_post(ledger, sums->total, is_self);
		if (!has_a_number(ledger->query, site))
			continue;
		if (sums->account_of_line[step->line] == NO_ID)
			sums->account_of_line[step->line] = ledger_account(ledger);
		ledger_post(ledger, sums->account_of_line[step->line], is_self);
	}
}

static struct error *sum_lines(struct query *query, void *file, const void **out)
{
	struct line_sums *sums = pool_new(query->pool, struct line_sums);

	ledger_init(&sums->ledger, query);
	sums->file = *(const uint32_t *)file;
	sums->total = ledger_account(&sums->ledger);
	sums->account_of_line = pool_ids(query->pool, query->pairs.lines.count);
	if (sums->file != NO_ID)
		ledger_run(&sums->ledger,
			   (struct ledger_visitor){is_in_the_file, post_to_lines, sums, false});
	*out = sums;
	return NULL;
}

static bool wants_callers(const void *owner, const struct step *step)
{
	return step->line != NO_ID && ((const struct caller_search *)owner)->is_wanted[step->line];
}

static void post_to_callers(void *owner, struct ledger_site *site)
{
	struct caller_search *search = owner;
	struct ledger *ledger = &search->found->ledger;
	const struct query *query = ledger->query;
	uint32_t function = site->caller, caller = NO_ID;

	while (context_walk_next(&site->walk)) {
		const struct step *step = site->walk.step;

		if (step->enters) {
			caller = function;
			function = step->function;
		}
		if (wants_callers(search, step) && site_step_counts(query, site) &&
		    has_a_number(query, site))
			ledger_post(ledger, account_of_caller(search, step->line, caller),
				    site_step_is_innermost(site));
	}
}

static int compare_callers(const void *left, const void *right)
{
	const struct line_caller *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->function, b->function);
}

static struct error *find_callers(struct query *query, void *context, const void **out)
{
	const line_row_vec *rows = context;
	SCRATCH_POOL(scratch, query->pool);
	struct line_callers *found = pool_new(query->pool, struct line_callers);
	struct caller_search search = {
		found, pool_new_array(scratch, bool, query->pairs.lines.count), {.pool = scratch}};

	ledger_init(&found->ledger, query);
	vec_each (row, rows)
		search.is_wanted[row->line] = true;
	ledger_run(&found->ledger,
		   (struct ledger_visitor){wants_callers, post_to_callers, &search, true});
	vec_each (caller, &found->list)
		caller->heat = largest_mean_period(
			query, ledger_cost(&found->ledger, caller->account).inclusive);
	vec_sort(&found->list, compare_callers);
	found->first_of_line.pool = query->pool;
	for (uint32_t i = 0; i < found->list.count; i++)
		idmap_get_or_put(&found->first_of_line, found->list.items[i].line, i);
	*out = found;
	return NULL;
}

struct error *file_lines_find_callers(struct file_lines *lines, size_t first, size_t end)
{
	struct query *query = lines->ledger.query;
	struct memo_key key = query_key(query);
	const void *found;

	if (first == end)
		return NULL;
	line_row_vec rows = {lines->rows.items + first, end - first, end - first};

	vec_each (row, &rows)
		memo_key_add(&key, row->line);
	TRY(query_derive(query, key, find_callers, &rows, &found));
	lines->callers = *(const struct line_callers *)found;
	lines->callers.ledger.query = query;
	return NULL;
}

const struct line_caller *file_lines_callers(const struct file_lines *lines,
					     const struct line_row *row, size_t *count)
{
	const struct line_callers *callers = &lines->callers;
	size_t first = idmap_get(&callers->first_of_line, row->line), end = first;

	while (end < callers->list.count && callers->list.items[end].line == row->line)
		end++;
	*count = end - first;
	return *count ? &callers->list.items[first] : NULL;
}

const char *file_lines_context(struct query *query, const struct line_caller *caller)
{
	const char *given = context_of_all_sides(query);
	struct buffer text = {.pool = query->pool};

	/* A context ends with the nearest caller, and its name alone would select more. */
	if (*given)
		return given;
	if (caller->function == NO_ID)
		return "^";
	context_spell(query, caller->function, &text);
	return buffer_text(&text);
}

/* Where the side's text is not to be trusted, a checksum can vouch for one that the user has. */
static const struct source_text *built_text(struct query *query, const struct file_lines *lines,
					    const struct source_text *buffer)
{
	uint32_t file = lines->choice.file;
	const struct source *source = pairs_source(query, file, lines->side);
	const struct source_file *recorded = query->pairs.files.items[file].sides[lines->side].file;
	const struct source_text *local = buffer ? buffer : lines->choice.local_text;

	if (source->state != SOURCE_TRUSTED && local && recorded->has_md5 &&
	    source_text_has_md5(local, recorded->md5))
		return local;
	line_rows_warn(query, file, lines->side);
	return source->text ? source->text : local;
}

static void make_rows(struct file_lines *lines, const uint32_t *account_of_line,
		      const struct source_text *buffer)
{
	struct query *query = lines->ledger.query;
	const struct source_text *built = lines->built = built_text(query, lines, buffer);
	const struct line_map *map = buffer && built->hash != buffer->hash
					     ? line_map_between(query->pool, built, buffer)
					     : NULL;

	for (uint32_t line = 0; line < query->pairs.lines.count; line++) {
		job_poll_at(line);
		if (account_of_line[line] == NO_ID)
			continue;
		struct line_row row = line_row_of(query, line, lines->side);

		row.account = account_of_line[line];
		if (row.number != NO_ID)
			row.text = built;
		if (buffer)
			line_row_follow(&row, map, buffer);
		vec_push(query->pool, &lines->rows, row);
	}
}

void file_lines_drop_below(struct file_lines *lines, double percent)
{
	const struct query *query = lines->ledger.query;
	size_t kept = 0;

	if (percent <= 0)
		return;
	vec_unshare(query->pool, &lines->rows);
	vec_each (row, &lines->rows) {
		const struct weight *weights = ledger_cost(&lines->ledger, row->account).inclusive;
		bool is_kept = false;

		for (uint32_t side = 0; side < query->side_count; side++)
			is_kept |= query_share(query, side, query_sum(query, side, weights)) >=
				   percent;
		if (is_kept)
			lines->rows.items[kept++] = *row;
	}
	lines->rows.count = kept;
}

/* A file without samples, such as a header of macros, is as a binary keeps it, or as it is now. */
static const struct source_text *unsampled_text(const struct query *query, const char *path)
{
	const struct run *run = query->sides[query->side_count - 1].runs;
	const struct source_text *text = NULL;

	for (uint32_t i = 0; !text && i < profile_dso_count(run->profile); i++)
		if (run->dsos[i].binding && run->dsos[i].binding->binary)
			text = kept_find(query->pool, run->dsos[i].binding->binary,
					 &(struct source_file){.path = path}, path);
	if (!text)
		error_free(source_text_from_file(query->pool, path, &text));
	return text;
}

bool file_lines_renumber(struct file_lines *lines, const struct file_lines_request *request)
{
	struct pool *pool = lines->ledger.query->pool;
	const struct source_text *built = lines->built;

	if (!built && *request->source == '/')
		built = unsampled_text(lines->ledger.query, request->source);
	if (!built || !request->buffer)
		return false;
	const struct line_map *map = line_map_between(pool, built, request->buffer);
	struct renumbered_run run = {0};

	for (uint32_t line = 1; line <= built->line_count; line++) {
		struct line_fate fate = line_map_follow(map, LINE_OLD, line);
		bool edited = fate.status == LINE_EDITED;

		job_poll_at(line);
		if (fate.status == LINE_REMOVED)
			continue;
		if (run.built + run.count != line || run.line + run.count != fate.counterpart ||
		    run.edited != edited) {
			if (run.count)
				vec_push(pool, &lines->renumbering, run);
			run = (struct renumbered_run){line, fate.counterpart, 0, edited};
		}
		run.count++;
	}
	if (run.count)
		vec_push(pool, &lines->renumbering, run);
	return true;
}

static struct error *make_lines(struct query *query, void *context, const void **out)
{
	const struct file_lines_request *request = context;
	struct file_lines *lines = pool_new(query->pool, struct file_lines);
	struct memo_key key = query_key(query);
	const void *derived;

	TRY(file_choose(query, request->source, request->buffer, &lines->choice));
	memo_key_add(&key, lines->choice.file);
	TRY(query_derive(query, key, sum_lines, &lines->choice.file, &derived));
	const struct line_sums *sums = derived;

	lines->ledger = sums->ledger;
	lines->ledger.query = query;
	lines->total = sums->total;
	if (lines->choice.file != NO_ID) {
		/* A buffer is compared with the side whose file it is. */
		lines->side = request->buffer ? lines->choice.side
					      : pairs_last_side_of_file(query, lines->choice.file);
		make_rows(lines, sums->account_of_line, request->buffer);
		line_rows_sort(&lines->rows, &lines->ledger, request->order);
	}
	lines->family = line_rows_family(&lines->ledger, &lines->rows);
	*out = lines;
	return NULL;
}

struct error *file_lines_build(struct query *query, const struct file_lines_request *request,
			       struct file_lines *out)
{
	struct memo_key key = query_key(query);
	const void *made;

	memo_key_add_text(&key, request->source);
	memo_key_add(&key, request->order);
	/* A buffer changes with each keystroke, so for one only the sums are kept. */
	TRY(request->buffer ? make_lines(query, (void *)request, &made)
			    : query_advance(query, key, make_lines, (void *)request, &made));
	*out = *(const struct file_lines *)made;
	out->ledger.query = query;
	out->family = family_fork(query, &out->family);
	return NULL;
}
