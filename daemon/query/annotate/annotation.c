#include "query/annotate/annotation.h"

#include "base/job.h"
#include "base/path.h"
#include "query/subject.h"

/* The function's own lines come first, then those inlined from each file, then code with none. */
enum {
	SECTION_OF_BODY,
	SECTION_OF_FIRST_FILE
};

/* Where one side defines the function. */
struct definition_lines {
	uint32_t file, first, last;
};

static struct line_row *row_of_line(struct annotation *annotation, uint32_t line)
{
	struct query *query = annotation->ledger.query;
	uint32_t id =
		idmap_get_or_put(&annotation->row_of_line, line, (uint32_t)annotation->lines.count);

	if (id == annotation->lines.count) {
		struct line_row row = {NO_ID, NO_ID, NO_ID, .section = NO_ID};

		if (line != NO_ID) {
			uint32_t file = query->pairs.lines.items[line].file;

			row = line_row_of(query, line, pairs_last_side_of_file(query, file));
			row.section = SECTION_OF_FIRST_FILE + file;
		}
		vec_push(query->pool, &annotation->lines, row);
		hunk_costs_of_line(&annotation->hunks, line);
	}
	return &annotation->lines.items[id];
}

static void post_instruction(struct annotation *annotation, const struct ledger_site *site,
			     bool is_self)
{
	const struct run *run = site->run;
	struct code_point point = run_code_point(run, site->frame);
	uint32_t dso = run->index->frames.items[site->frame].dso;
	struct piece *piece = annotation_piece(annotation, run->side, point,
					       profile_dso(run->profile, dso)->name);

	piece->is_host = run_steps(run, site->frame).first->function != annotation->function;
	ledger_post(&annotation->ledger,
		    annotation_instruction_account(annotation, piece, point.address), is_self);
}

static bool is_of_the_function(const void *owner, const struct step *step)
{
	return step->function == ((const struct annotation *)owner)->function;
}

static void visit(void *owner, struct ledger_site *site)
{
	struct annotation *annotation = owner;
	struct ledger *ledger = &annotation->ledger;
	bool counts = false, is_self = false;

	while (context_walk_next(&site->walk)) {
		if (!is_of_the_function(annotation, site->walk.step) ||
		    !site_step_counts(ledger->query, site))
			continue;
		struct line_row *row = row_of_line(annotation, site->walk.step->line);

		counts = true;
		is_self = site_step_is_innermost(site);
		if (row->account == NO_ID)
			row->account = ledger_account(ledger);
		ledger_post(ledger, row->account, is_self);

		uint32_t hunk = hunk_costs_of_line(&annotation->hunks, row->line);

		if (hunk != NO_ID)
			ledger_post(ledger, annotation->hunks.list.items[hunk].account, is_self);
	}
	if (!counts)
		return;
	ledger_post(ledger, annotation->total, is_self);
	post_instruction(annotation, site, is_self);
}

static uint32_t pair_of_file(const struct query *query, uint32_t side,
			     const struct source_file *file)
{
	for (uint32_t id = 0; id < query->pairs.files.count; id++) {
		const struct source_file *other = query->pairs.files.items[id].sides[side].file;

		if (other && same_text(other->path, file->path))
			return id;
	}
	return NO_ID;
}

/* Debug information says where a function begins. It ends with the last line that has code. */
static struct definition_lines find_body(const struct annotation *annotation, uint32_t side)
{
	const struct query *query = annotation->ledger.query;
	const struct function_member *member =
		&query->pairs.functions.items[annotation->function].sides[side];
	const struct function *function = member->entry ? member->entry->function : NULL;

	if (member->entry && !function && member->binary && member->entry->symbol != NO_ID)
		function = functions_of_symbol(member->binary, member->entry->symbol);
	if (!function || !function->file || !function->line)
		return (struct definition_lines){.file = NO_ID};
	struct definition_lines body = {pair_of_file(query, side, function->file), function->line,
					function->line};

	vec_each (piece, &annotation->pieces) {
		for (size_t i = 0; piece->in_side[side] && i < piece->listing->instructions.count;
		     i++) {
			const struct location *level =
				annotation_own_level(annotation, piece, piece->listing->chains[i]);

			if (level && level->file == function->file)
				body.last = GREATER(body.last, level->line);
		}
	}
	return body;
}

static void add_unsampled(struct annotation *annotation, uint32_t side,
			  struct definition_lines body, uint32_t first, uint32_t last)
{
	for (uint32_t number = GREATER(first, body.first); number <= LESSER(last, body.last);
	     number++) {
		job_poll_at(number);
		row_of_line(annotation,
			    pairs_line(annotation->ledger.query, body.file, side, number))
			->section = SECTION_OF_BODY;
	}
}

static void add_body(struct annotation *annotation, uint32_t side, size_t sampled_rows)
{
	struct query *query = annotation->ledger.query;
	struct definition_lines body = find_body(annotation, side);
	uint32_t around = annotation->around;

	if (body.file == NO_ID)
		return;
	const struct source_text *text = pairs_source(query, body.file, side)->text;
	struct definition_lines shown = {body.file, body.first,
					 text ? LESSER(body.last, text->line_count) : 0};

	add_unsampled(annotation, side, shown, body.first,
		      around == NO_ID ? body.last : body.first);
	for (size_t i = 0; i < sampled_rows; i++) {
		uint32_t line = annotation->lines.items[i].line;

		if (line == NO_ID || query->pairs.lines.items[line].file != body.file)
			continue;
		uint32_t number = query->pairs.lines.items[line].sides[side];

		if (number < body.first || number > body.last)
			continue;
		annotation->lines.items[i].section = SECTION_OF_BODY;
		if (around != NO_ID)
			add_unsampled(annotation, side, shown, number - LESSER(around, number),
				      number + LESSER(around, body.last - number));
	}
}

bool annotation_is_inlined_line(const struct annotation *annotation, const struct line_row *row)
{
	return annotation->begins_with_body && row->line != NO_ID && row->number != 0 &&
	       row->section != SECTION_OF_BODY;
}

/* Of a system header that was only inlined, the user can do nothing about the text. */
static void warn_of_sources(const struct annotation *annotation)
{
	struct query *query = annotation->ledger.query;
	uint32_t warned = NO_ID;

	vec_each (row, &annotation->lines) {
		uint32_t file =
			row->line == NO_ID ? NO_ID : query->pairs.lines.items[row->line].file;

		if (file == NO_ID || file == warned)
			continue;
		uint32_t side = pairs_last_side_of_file(query, file);

		if (warned == NO_ID ||
		    !path_is_of_system(query->pairs.files.items[file].sides[side].path))
			line_rows_warn(query, file, side);
		warned = file;
	}
	if (warned == NO_ID && annotation->lines.count)
		warnings_add(query->warnings, "no-lines",
			     "`%s` has no line information; build it with -g, or install its debug "
			     "symbols",
			     pairs_label(query, annotation->function));
}

struct error *annotation_build(struct query *query, const char *name, uint32_t around,
			       enum line_order order, struct annotation **out)
{
	struct annotation *annotation = pool_new(query->pool, struct annotation);

	TRY(subject_find(query, name, &annotation->function));
	ledger_init(&annotation->ledger, query);
	annotation->around = around;
	annotation->hunks = hunk_costs_for(&annotation->ledger);
	annotation->total = ledger_account(&annotation->ledger);
	annotation->piece_keys = interner_in(query->pool);
	annotation->row_of_line.pool = query->pool;
	ledger_run(&annotation->ledger,
		   (struct ledger_visitor){is_of_the_function, visit, annotation, false});
	annotation_add_unsampled_pieces(annotation);
	annotation_list_instructions(annotation);

	size_t sampled_rows = annotation->lines.count;

	for (uint32_t side = 0; side < query->side_count; side++)
		add_body(annotation, side, sampled_rows);
	line_rows_sort(&annotation->lines, &annotation->ledger, ORDER_OF_FILE);
	warn_of_sources(annotation);
	if (order != ORDER_OF_FILE)
		line_rows_sort(&annotation->lines, &annotation->ledger, order);
	annotation->begins_with_body =
		annotation->lines.count && annotation->lines.items[0].section == SECTION_OF_BODY;
	*out = annotation;
	return NULL;
}
