#include "client/lsp/findings.h"

#include "client/base/names.h"
#include "client/base/text.h"
#include "client/commands/explain/proofs.h"
#include "client/lsp/session.h"
#include "client/lsp/wording.h"
#include "client/render/rows.h"

#define MOST_CAUSES 5
#define MOST_FUNCTIONS 10
#define MOST_PLACES 3
#define NAME_WIDTH 80

static const char *name_of(const cJSON *keys)
{
	return name_cut(text_safe(keys_function(keys)), NAME_WIDTH);
}

static struct finding_place place_of(const cJSON *keys, const char *text)
{
	return (struct finding_place){json_text(keys, "file", NULL), json_number(keys, "line"),
				      text};
}

static void add_landed(struct finding *finding, const cJSON *keys, double change)
{
	if (finding->landed_count < MOST_PLACES)
		*APPEND(finding->landed, finding->landed_count) =
			place_of(keys, text_format("%s in %s", wording_signed_amount(change),
						   name_of(keys)));
}

static void add_cause(struct findings *findings, const cJSON *cause)
{
	const cJSON *landed = json_get(cause, "landed"), *place;
	struct finding *finding = APPEND(findings->items, findings->count);
	bool is_weak = same_text(json_text(cause, "strength", NULL), "weak");
	const char *text =
		text_format("%s%s%s: %s", json_flag(cause, "significant") ? "" : NOISE_MARK " ",
			    wording_signed_amount(json_number(cause, "change")),
			    cause_is_proven(cause) ? ", proven" : "",
			    name_fold(text_safe(json_text(cause, "evidence", ""))));

	*finding = (struct finding){place_of(cause, text), json_number(cause, "end_line"),
				    json_text(cause, "kind", ""),
				    .is_warning = json_flag(cause, "significant") && !is_weak};
	cJSON_ArrayForEach (place, landed)
		add_landed(finding, place, json_number(place, "change"));
}

static bool is_same_function(const cJSON *a, const cJSON *b)
{
	return same_text(json_text(a, "symbol", NULL), json_text(b, "symbol", NULL)) &&
	       same_text(json_text(a, "file", NULL), json_text(b, "file", NULL));
}

static bool has_grown(const cJSON *row)
{
	const cJSON *cell = json_item(row, "sides", 1);

	return change_judged(cell) > 0 && json_flag(cell, "significant") &&
	       !json_flag(cell, "moved");
}

/* `causes` are those that have a finding. */
static void add_function(struct findings *findings, const cJSON *row, const cJSON **causes,
			 size_t cause_count)
{
	const cJSON *lines = json_get(session.changed_lines.result, "rows"), *line, *place;
	bool is_explained = false;

	for (size_t i = 0; i < cause_count; i++) {
		const cJSON *landed = json_get(causes[i], "landed");

		if (is_same_function(causes[i], row))
			return;
		cJSON_ArrayForEach (place, landed)
			is_explained |= is_same_function(place, row);
	}
	if (is_explained && !json_has(row, "file"))
		return;
	struct finding *finding = APPEND(findings->items, findings->count);
	const char *text = text_format("%s is slower: %s", name_of(row),
				       wording_change(json_item(row, "sides", 1)));

	*finding = (struct finding){place_of(row, text), .code = "slower",
				    .is_warning = !is_explained};
	cJSON_ArrayForEach (line, lines) {
		double change = change_judged(json_item(line, "sides", 1));

		if (change > 0 && json_has(line, "file") &&
		    same_text(keys_function(line), keys_function(row)))
			add_landed(finding, line, change);
	}
}

struct findings findings_collect(void)
{
	const cJSON *causes = json_get(session.causes.result, "causes"), *cause, **listed = NULL;
	const cJSON *rows = json_get(session.functions.result, "rows"), *row;
	struct findings findings = {0};
	size_t cause_count = 0;

	if (session.state != SESSION_READY || !session_compares())
		return findings;
	cJSON_ArrayForEach (cause, causes) {
		if (cause_count < MOST_CAUSES && json_number(cause, "change") > 0) {
			*APPEND(listed, cause_count) = cause;
			add_cause(&findings, cause);
		}
	}
	cJSON_ArrayForEach (row, rows)
		if (findings.count < cause_count + MOST_FUNCTIONS && has_grown(row))
			add_function(&findings, row, listed, cause_count);
	return findings;
}
