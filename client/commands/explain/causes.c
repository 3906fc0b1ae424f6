/* The causes of a change, as text, Markdown and quickfix. */
#include "client/base/memory.h"
#include "client/base/names.h"
#include "client/base/text.h"
#include "client/commands/benchmarks.h"
#include "client/commands/explain/explain.h"
#include "client/commands/explain/proofs.h"
#include "client/io/files.h"
#include "client/render/rows.h"

enum {
	INDENT = 3,
	MOST_PLACES = 3,
};

static const char *lines_text(const cJSON *place)
{
	const char *file = keys_place(place);

	return file && json_number(place, "end_line") > json_number(place, "line")
		       ? text_format("%s-%.0f", file, json_number(place, "end_line"))
		       : file;
}

static const char *bare_place_text(const cJSON *cause)
{
	const char *kind = json_text(cause, "kind", "edit"), *lines = lines_text(cause);
	const char *symbol = json_text(cause, "symbol", NULL);

	if (same_text(kind, "file") || same_text(kind, "layout"))
		return text_format(same_text(kind, "file") ? "%s"
							   : "the layout of the code, moved by %s",
				   lines);
	if (same_text(kind, "binary"))
		return text_format("another build of %s", json_text(cause, "dso", "a binary"));
	if (same_text(kind, "dependency"))
		return text_format("another version of %s%s%s",
				   json_text(cause, "package", "a package"),
				   json_count(cause, "added") ? ", at " : "",
				   json_count(cause, "added") ? lines : "");
	if (same_text(kind, "build") && lines && !symbol)
		return text_format("%s, an option of the build", lines);
	if (same_text(kind, "build"))
		return text_format("the build of %s",
				   json_has(cause, "file")
					   ? path_shown(json_text(cause, "file", ""))
					   : json_text(cause, "dso", "a binary"));
	return symbol ? text_format(same_text(kind, "edit") ? "%s in %s"
							    : "%s, the definition of %s",
				    lines, symbol)
		      : lines;
}

const char *cause_place_text(const cJSON *cause)
{
	return cause_is_proven(cause) ? text_format("Proven: %s", bare_place_text(cause))
				      : bare_place_text(cause);
}

const char *cause_commit_text(const cJSON *cause)
{
	return json_has(cause, "commit")
		       ? text_format("%s%.*s \"%s\"", json_flag(cause, "undone") ? "lacks " : "",
				     SHORT_HASH, json_text(cause, "commit", ""),
				     json_text(cause, "subject", ""))
		       : NULL;
}

/* Waiting is time, also where the samples are of cycles. `cause` can be NULL. */
static const char *change_in(const cJSON *result, const cJSON *cause, double change)
{
	return json_number(cause, "waiting") != 0
		       ? figure_change(scale_for("ns", GREATER(change, -change)), change)
		       : verdict_amount(result, change);
}

static const char *victims_text(const cJSON *result, const cJSON *cause, const cJSON *victims)
{
	struct builder list = {0};
	const cJSON *victim;

	cJSON_ArrayForEach (victim, victims)
		builder_join(&list, victim->next ? ", " : " and ",
			     text_format("%s (%s)",
					 json_has(victim, "symbol")
						 ? keys_function(victim)
						 : json_text(victim, "dso", "unknown code"),
					 change_in(result, cause, json_number(victim, "change"))));
	return list.length ? builder_text(&list) : NULL;
}

/* "It lands in strcmp (+310 ms).", or NULL. */
static const char *cause_landing_text(const cJSON *result, const cJSON *cause)
{
	const char *victims = victims_text(result, cause, json_get(cause, "landed"));

	return victims ? text_format("It lands in %s.", victims) : NULL;
}

/* NULL if there are no such places. */
static const char *places_text(const cJSON *cause, const char *key, const char *introduction)
{
	size_t count = json_count(cause, key);
	struct builder list = {0};

	for (size_t i = 0; i < LESSER(count, MOST_PLACES); i++)
		if (json_has(json_item(cause, key, i), "file"))
			builder_join(&list, ", ", lines_text(json_item(cause, key, i)));
	if (count > MOST_PLACES)
		builder_put(&list, text_format(" and %zu more", count - MOST_PLACES));
	return list.length ? text_format("%s %s.", introduction, builder_text(&list)) : NULL;
}

static const char *readable(const struct view *view, const char *text)
{
	return view_folds_names(view) ? name_fold(text) : text;
}

static const char *story_of(const struct answer *answer, const cJSON *cause)
{
	const char *parts[] = {
		json_text(cause, "evidence", ""), cause_landing_text(answer->result, cause),
		places_text(cause, "also",
			    cause_is_proven(cause) ? "Undone with it:"
						   : "Also edited on these stacks:"),
		proof_text(answer->view, cause), places_text(cause, "rivals", "It could also be")};
	struct builder story = {0};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i])
			builder_join(&story, " ", parts[i]);
	return readable(answer->view, builder_text(&story));
}

static const char *amount_of(const cJSON *result, const cJSON *cause)
{
	double change = json_number(cause, "change"), waiting = json_number(cause, "waiting");
	const char *blocked = waiting == 0	  ? ""
			      : waiting == change ? " blocked"
						  : text_format(" (%s blocked)",
								change_in(result, cause, waiting));

	return text_format("%s%s%s", change_in(result, cause, change), blocked,
			   json_flag(cause, "significant") ? "" : " (within noise)");
}

static size_t common_indentation(const cJSON *cause)
{
	size_t least = SIZE_MAX;

	for (size_t side = 0; side < 2; side++) {
		const cJSON *lines = json_get(cause, side ? "added" : "removed"), *line;

		cJSON_ArrayForEach (line, lines)
			if (cJSON_IsString(line))
				least = LESSER(least,
					       strspn(text_expand_tabs(line->valuestring), " "));
	}
	return least;
}

/* In Markdown the indentation and the sign keep a line from closing the fence. */
static void print_excerpts(const struct view *view, const cJSON *cause)
{
	size_t margin = common_indentation(cause),
	       indent = view->format == FORMAT_TEXT ? INDENT + 2 : INDENT;

	if (margin == SIZE_MAX)
		return;
	if (view->format == FORMAT_MARKDOWN)
		output_raw("\n   ```diff\n");
	for (size_t side = 0; side < 2; side++) {
		const cJSON *lines = json_get(cause, side ? "added" : "removed"), *line;

		cJSON_ArrayForEach (line, lines) {
			const char *text = text_safe(
				text_expand_tabs(cJSON_IsString(line) ? line->valuestring : ""));
			const char *shown = text_format("%c %s", side ? '+' : '-',
							text + LESSER(margin, strlen(text)));

			output_spaces(indent);
			output_line(side ? STYLE_PLAIN : STYLE_DIM, "%s",
				    view->format == FORMAT_TEXT
					    ? text_cut_end(shown,
							   GREATER(view_width(view), 2 * indent) -
								   indent)
					    : shown);
		}
	}
	if (view->format == FORMAT_MARKDOWN)
		output_raw("   ```\n\n");
}

static void print_as_text(const struct answer *answer, const cJSON *cause, size_t number)
{
	const char *commit = cause_commit_text(cause), *amount = amount_of(answer->result, cause);
	const char *label = text_format("%zu. ", number);

	output_begin_row((struct output_row){.style = STYLE_BOLD,
					     .file = json_text(cause, "file", NULL),
					     .line = json_number(cause, "line")});
	output_raw(label);
	output_text(change_style(cause) | STYLE_BOLD, amount);
	output_raw("  ");
	output_line(STYLE_BOLD, "%s", readable(answer->view, cause_place_text(cause)));
	if (commit) {
		output_spaces(INDENT);
		output_paragraph(STYLE_ACCENT, commit, INDENT, output_width());
	}
	print_excerpts(answer->view, cause);
	output_spaces(INDENT);
	output_paragraph(STYLE_PLAIN, story_of(answer, cause), INDENT, output_width());
	output_raw("\n");
}

static void print_as_markdown(const struct answer *answer, const cJSON *cause, size_t number)
{
	const char *commit = cause_commit_text(cause);

	output_line(STYLE_PLAIN, "%zu. **%s** %s%s%s  ", number,
		    text_markdown(amount_of(answer->result, cause)),
		    text_markdown(readable(answer->view, cause_place_text(cause))),
		    commit ? ", " : "", commit ? text_markdown(commit) : "");
	print_excerpts(answer->view, cause);
	output_line(STYLE_PLAIN, "   %s", text_markdown(story_of(answer, cause)));
	proof_print_patch(cause);
	output_raw("\n");
}

static void add_quickfix_row(struct table *table, const cJSON *cause, const void *context)
{
	const struct answer *answer = context;
	const char *commit = cause_commit_text(cause);

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("", NULL, 0),
		   text_format("%s%s: %s%s%s", amount_of(answer->result, cause),
			       cause_is_proven(cause) ? ", proven" : "", story_of(answer, cause),
			       commit ? " Commit: " : "", commit ? commit : ""));
	table_locate(table, json_text(cause, "file", NULL), json_number(cause, "line"));
}

static void print_experiments(const struct answer *answer)
{
	const cJSON *result = answer->result;
	const char *refuted = places_text(result, "refuted", "Tried, and not the cause:");
	struct builder text = {0};

	if (refuted)
		builder_put(&text, refuted);
	if (json_has(result, "builds"))
		builder_join(&text, " ", proof_effort_text(result));
	if (text.length)
		view_note(answer->view, STYLE_PLAIN, "%s", builder_text(&text));
}

static const char *factors_text(const cJSON *result, const cJSON *suspect)
{
	const cJSON *doubts = json_get(suspect, "doubts"), *doubt;
	const char *old = verdict_amount(result, json_number(suspect, "old"));
	struct builder text = {0};

	builder_put(&text, text_format("%.2g (%s%s%s)", json_number(suspect, "prior"),
				       json_text(suspect, "evidence", ""),
				       json_has(suspect, "link") ? ": " : "",
				       json_text(suspect, "link", "")));
	cJSON_ArrayForEach (doubt, doubts)
		builder_put(&text, text_format(" x %.2g (%s)", json_number(doubt, "factor"),
					       json_text(doubt, "meaning", "")));
	builder_put(&text,
		    text_format(" x %.3g (fit: %s, where the old cost was %s) x %.2g (depth)",
				json_number(suspect, "fit"),
				verdict_amount(result, json_number(suspect, "new") -
							       json_number(suspect, "old")),
				old + (*old == '+'), json_number(suspect, "depth")));
	return builder_text(&text);
}

static void print_trace(const struct answer *answer, const char *title, const cJSON *trace)
{
	const cJSON *suspect;

	if (cJSON_GetArraySize(trace))
		view_note(answer->view, STYLE_BOLD, "%s", title);
	cJSON_ArrayForEach (suspect, trace)
		view_note(answer->view, STYLE_DIM, "- %s scores %.3g = %s%s%s.",
			  readable(answer->view, cause_place_text(suspect)),
			  json_number(suspect, "score"), factors_text(answer->result, suspect),
			  json_has(suspect, "objection") ? ", but " : "",
			  json_text(suspect, "objection", ""));
}

static void print_rest(const struct answer *answer)
{
	const cJSON *result = answer->result, *remarks = json_get(result, "remarks"), *remark;
	const char *victims = victims_text(result, NULL, json_get(result, "unexplained_landed"));
	double quiet = json_number(result, "quiet_edits"),
	       unjudged = json_number(result, "unjudged_edits");
	bool has_causes = json_number(result, "count") > 0;
	struct builder rest = {0};

	if ((has_causes && !cause_is_proven(json_item(result, "causes", 0))) ||
	    json_flag(result, "unexplained_significant"))
		builder_put(&rest,
			    text_format("Not explained: %s%s%s.",
					verdict_amount(result, json_number(result, "unexplained")),
					victims ? ", with "
					: json_flag(result, "unexplained_significant")
						? ""
						: ", within noise",
					victims ? victims : ""));
	if (quiet > 0)
		builder_join(&rest, " ",
			     text_format("%s made no difference that could be seen.",
					 figure_plural(quiet, has_causes ? "other edit" : "edit")));
	if (unjudged > 0)
		builder_join(
			&rest, " ",
			text_format("The samples cannot judge %s.",
				    figure_plural(unjudged, has_causes || quiet > 0 ? "further edit"
										    : "edit")));
	if (rest.length)
		view_note(answer->view, STYLE_PLAIN, "%s",
			  readable(answer->view, builder_text(&rest)));
	print_experiments(answer);
	cJSON_ArrayForEach (remark, remarks)
		if (cJSON_IsString(remark))
			view_note(answer->view, STYLE_PLAIN, "%s",
				  readable(answer->view, remark->valuestring));
}

static void print_causes(const struct answer *answer)
{
	const cJSON *causes = json_get(answer->result, "causes"), *cause;
	size_t number = 0;

	if (answer->view->format == FORMAT_QUICKFIX) {
		table_print(table_of_list(answer->view, causes, add_quickfix_row, answer));
		return;
	}
	cJSON_ArrayForEach (cause, causes)
		(answer->view->format == FORMAT_MARKDOWN ? print_as_markdown
							 : print_as_text)(answer, cause, ++number);
	view_note_cut(answer->view, answer->result, "causes");
	print_rest(answer);
	number = 0;
	cJSON_ArrayForEach (cause, causes)
		print_trace(answer, text_format("The suspects for cause %zu:", ++number),
			    json_get(cause, "trace"));
	print_trace(answer, "The suspects for the growth that is not explained:",
		    json_get(answer->result, "unexplained_trace"));
}

static void print_memory_causes(const struct answer *answer)
{
	const cJSON *causes = json_get(json_get(answer->result, "memory"), "causes"), *cause;

	if (!cJSON_GetArraySize(causes) || answer->view->format == FORMAT_QUICKFIX)
		return;
	view_gap(answer->view);
	view_note(answer->view, STYLE_BOLD, "The change of peak memory, by its page faults:");
	cJSON_ArrayForEach (cause, causes) {
		double change = json_number(cause, "change");
		const char *commit = cause_commit_text(cause);

		view_note(answer->view, STYLE_PLAIN, "%c%s  %s%s%s. %s", change < 0 ? '-' : '+',
			  figure_bytes(GREATER(change, -change)),
			  readable(answer->view, cause_place_text(cause)), commit ? ", " : "",
			  commit ? commit : "", json_text(cause, "evidence", ""));
	}
}

void explain_print(const struct answer *answer)
{
	if (answer->view->format != FORMAT_QUICKFIX)
		verdict_print(answer);
	benchmarks_print(answer);
	if (json_count(answer->result, "benchmarks") > 1)
		benchmarks_print_each(answer, print_causes);
	else
		print_causes(answer);
	print_memory_causes(answer);
}
