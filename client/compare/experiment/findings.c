#include "client/compare/experiment/findings.h"

#include <fnmatch.h>
#include <math.h>

#include "client/base/folders.h"
#include "client/compare/experiment/suspects.h"
#include "client/compare/supervisor.h"
#include "client/io/files.h"
#include "proto/protocol.h"

/* A longer patch is only in its file. */
#define LONGEST_PATCH_IN_NOTE (256 << 10)
#define SOURCE_NAMES                                                                             \
	"*.@(c|h|cc|cpp|cxx|hh|hpp|hxx|inc|inl|s|m|mm|rs|go|zig|d|f|f90|ml|hs|java|kt|scala|cs|" \
	"swift|py|pyx|js|mjs|cjs|jsx|ts|tsx|rb|php|lua|pl|y|l)"

static cJSON *excerpt_of(const char *text)
{
	cJSON *lines = cJSON_CreateArray();
	char *rest = text_format("%s", text);

	for (const char *line;
	     cJSON_GetArraySize(lines) < EXCERPT_LINES && (line = strsep(&rest, "\n"));)
		if (line[strspn(line, " \t\r")])
			cJSON_AddItemToArray(lines,
					     cJSON_CreateString(text_copy(
						     line, LESSER(strcspn(line, "\r"),
								  (size_t)LONGEST_EXCERPT_LINE))));
	return lines;
}

static cJSON *place_of_edit(const struct edits *edits, const struct edit *edit)
{
	struct line_span lines = edit->lines[SLOW];
	cJSON *place = cJSON_CreateObject();

	json_set_text(place, "file", edit_path(edits, edit));
	if (edit->is_hunk) {
		json_set_number(place, "line", (double)lines.first + 1);
		json_set_number(place, "end_line", (double)(lines.first + GREATER(lines.count, 1)));
	}
	if (edit_function(edit))
		json_set_text(place, "symbol", edit_function(edit));
	return place;
}

static const char *scope_of(const struct proven *proven, const struct edit *main)
{
	size_t size = set_size(proven->set, proven->edits.count), in_file = 0, of_file = 0;

	for (size_t i = 0; i < proven->edits.count; i++) {
		of_file += proven->edits.list[i].file == main->file;
		in_file += proven->edits.list[i].file == main->file && proven->set[i];
	}
	if (proven->is_whole_commit)
		return "commit";
	if (size == 1)
		return main->is_hunk ? "hunk" : "file";
	return size == in_file && size == of_file && !proven->is_minimal ? "file" : "hunks";
}

static void add_patch(const struct laboratory *laboratory, const struct proven *proven,
		      unsigned number, cJSON *entry)
{
	const struct project *project = laboratory->project;
	const char *path = text_format("%s/cause-%u.patch", laboratory->trials->folder, number);
	struct finished patch =
		edits_patch(&project->repository, &project->ends[1], &proven->experiment->snapshot);

	file_replace(path, patch.output, patch.length);
	json_set_text(entry, "patch_file", path);
	if (patch.length <= LONGEST_PATCH_IN_NOTE)
		json_set_text(entry, "patch", patch.output);
}

static cJSON *entry_of_proven(const struct laboratory *laboratory, const struct proven *proven,
			      unsigned *patches)
{
	const struct edits *edits = &proven->edits;
	const double *weights = suspects_weigh_edits(laboratory, edits);
	cJSON *entry = cJSON_CreateObject();
	size_t best = set_heaviest(proven->set, weights, edits->count);
	const struct edit *main = &edits->list[best];
	bool is_source =
		fnmatch(SOURCE_NAMES, edit_path(edits, main), FNM_EXTMATCH | FNM_CASEFOLD) == 0;

	json_append(entry, "places", place_of_edit(edits, main));
	for (size_t i = 0; i < edits->count; i++)
		if (proven->set[i] && i != best)
			json_append(entry, "places", place_of_edit(edits, &edits->list[i]));
	json_set_text(entry, "status", "proven");
	json_set_text(entry, "kind", proven->is_layout ? "layout" : is_source ? "edit" : "file");
	json_set_text(entry, "scope", scope_of(proven, main));
	json_set_number(entry, "recovered", fmin(proven->experiment->reading.recovered, 1));
	json_set(entry, "minimal", cJSON_CreateBool(proven->is_minimal));
	json_set(entry, "in_commit", cJSON_CreateBool(!proven->is_of_new_side));
	json_set(entry, "removed", excerpt_of(main->texts[FAST]));
	json_set(entry, "added", excerpt_of(main->texts[SLOW]));
	if (proven->step.commit) {
		json_set_text(entry, "commit", proven->step.commit);
		json_set_text(entry, "subject", proven->step.subject);
		json_set(entry, "undone", cJSON_CreateBool(proven->step.is_undone));
	}
	if (proven->is_of_new_side)
		add_patch(laboratory, proven, ++*patches, entry);
	return entry;
}

static cJSON *entry_of_suspect(const char *root, const struct tried_suspect *suspect)
{
	static const char *const keys[] = {"line", "end_line", "symbol"};
	cJSON *entry = cJSON_CreateObject(), *place = cJSON_CreateObject();

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_has(suspect->place, keys[i]))
			json_set(place, keys[i],
				 cJSON_Duplicate(json_get(suspect->place, keys[i]), true));
	json_set_text(place, "file", path_below(json_text(suspect->place, "file", ""), root));
	json_append(entry, "places", place);
	json_set_text(entry, "status", suspect->is_refuted ? "refuted" : "untested");
	json_set_text(entry, "reason", text_format("It was undone, but %s.", suspect->reason));
	return entry;
}

/* Why a cause that has no entry was not tested. */
static const char *reason_for_rest(const struct laboratory *laboratory,
				   const struct inquiry *inquiry)
{
	if (supervised_was_interrupted())
		return "It was not tested, as the experiments were interrupted.";
	if (laboratory_must_stop(laboratory))
		return "It was not tested, as the limit of --max-builds was reached.";
	return inquiry->proven_count ? "It was not tested, as another cause was proven first."
				     : "It was not tested on its own, as it is too small or is not "
				       "a source edit.";
}

cJSON *findings_of_inquiry(const struct laboratory *laboratory, const struct inquiry *inquiry,
			   unsigned *patches)
{
	const struct slowdown *slowdown = laboratory->slowdown;
	cJSON *findings = cJSON_CreateObject();

	json_set_text(findings, "measure", slowdown->measure);
	if (slowdown->benchmark)
		json_set_text(findings, "benchmark", slowdown->benchmark);
	for (size_t i = 0; i < inquiry->proven_count; i++)
		json_append(findings, "causes",
			    entry_of_proven(laboratory, &inquiry->proven[i], patches));
	for (size_t i = 0; i < inquiry->suspect_count; i++)
		json_append(findings, "causes",
			    entry_of_suspect(laboratory->project->repository.root,
					     &inquiry->suspects[i]));
	json_set_text(findings, "untested", reason_for_rest(laboratory, inquiry));
	if (inquiry->lead)
		json_set_text(findings, "lead", inquiry->lead);
	return findings;
}

cJSON *findings_of_experiments(const struct laboratory *laboratory)
{
	cJSON *list = cJSON_CreateArray();

	for (size_t i = 0; i < laboratory->experiment_count; i++) {
		const struct experiment *experiment = laboratory->experiments[i];
		cJSON *entry = cJSON_CreateObject();

		json_set_text(entry, "tree", experiment->title);
		json_set_text(entry, "outcome",
			      experiment->failure	       ? experiment->failure
			      : !experiment->reading.is_usable ? "interrupted"
			      : experiment->is_confirmed       ? "confirmed"
							       : "measured");
		json_set_text(entry, "summary", experiment_outcome_text(experiment));
		json_set_number(entry, "runs", experiment->runs);
		if (experiment->reading.is_usable) {
			json_set_number(entry, "recovered", experiment->reading.recovered);
			json_set_number(entry, "error", experiment->reading.error);
		}
		cJSON_AddItemToArray(list, entry);
	}
	return list;
}
