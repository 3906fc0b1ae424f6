#include "client/compare/experiment/suspects.h"

#include <ctype.h>
#include <math.h>

#include "client/base/folders.h"

/* The odds of an edit, against one of which nothing is known. They only set the order of tries. */
#define ODDS_AT_SUSPECT 20
#define ODDS_IN_FILE_OF_GROWTH 4
#define ODDS_OF_UNLIKELY 0.05

bool suspects_include_path(const struct laboratory *laboratory, const char *path)
{
	const struct command_line *changed = &laboratory->project->changed;
	const struct contender *sides = laboratory->trials->sides;

	for (size_t i = 0; i < changed->count; i++)
		if (path_below(changed->words[i], path) &&
		    (side_tree_has_read(sides[0].tree, changed->words[i]) ||
		     side_tree_has_read(sides[1].tree, changed->words[i])))
			return true;
	return false;
}

static const char *path_of_place(const struct laboratory *laboratory, const cJSON *place)
{
	return path_below(json_text(place, "file", ""), laboratory->project->repository.root);
}

bool *suspects_at(const struct laboratory *laboratory, const struct edits *edits,
		  const cJSON *place)
{
	const char *path = path_of_place(laboratory, place);
	size_t first = (size_t)json_number(place, "line");
	size_t last = first ? GREATER((size_t)json_number(place, "end_line"), first) : SIZE_MAX / 2;
	bool *set = memory_get(edits->count + 1);

	/* The name of a file that was moved is no part of an edit in it. */
	for (int takes_files = 0; takes_files < 2 && !set_size(set, edits->count); takes_files++)
		for (size_t i = 0; i < edits->count; i++)
			set[i] = same_text(edit_path(edits, &edits->list[i]), path) &&
				 edits->list[i].is_hunk != takes_files &&
				 edit_is_at(&edits->list[i], first, last, 0);
	return set_size(set, edits->count) ? set : NULL;
}

/* Every place that the daemon has linked to growth. `lists` names members of a cause. */
static cJSON *places_of_growth(const struct laboratory *laboratory, const char *const *lists)
{
	cJSON *places = cJSON_CreateArray();
	const cJSON *cause, *place;

	cJSON_ArrayForEach (cause, laboratory->slowdown->causes) {
		if (json_number(cause, "change") <= 0)
			continue;
		cJSON_AddItemToArray(places, cJSON_Duplicate(cause, true));
		for (const char *const *name = lists; *name; name++) {
			const cJSON *list = json_get(cause, *name);

			cJSON_ArrayForEach (place, list)
				cJSON_AddItemToArray(places, cJSON_Duplicate(place, true));
		}
	}
	return places;
}

static bool is_file_of_any(const struct laboratory *laboratory, const cJSON *places,
			   const char *path)
{
	const cJSON *place;

	cJSON_ArrayForEach (place, places)
		if (same_text(path_of_place(laboratory, place), path))
			return true;
	return false;
}

/* Passes white space, and lines that begin as comments do in the usual languages. */
static const char *skip_layout(const char *at, const char *text)
{
	static const char *const starts[] = {"//", "/*", "* ", "**", "*/", "*\n", "# ", "#\n"};

	for (bool begins_line = at == text;; at++) {
		if (begins_line && STARTS_WITH_ANY(at, starts))
			at = strchrnul(at, '\n');
		if (!isspace((unsigned char)*at))
			return at;
		begins_line |= *at == '\n';
	}
}

static bool seems_cosmetic(const struct edit *edit)
{
	const char *fast = edit->texts[FAST], *slow = edit->texts[SLOW];

	for (; edit->is_hunk; fast++, slow++) {
		fast = skip_layout(fast, edit->texts[FAST]);
		slow = skip_layout(slow, edit->texts[SLOW]);
		if (!*fast || *fast != *slow)
			return *fast == *slow;
	}
	return false;
}

double *suspects_weigh_edits(const struct laboratory *laboratory, const struct edits *edits)
{
	const cJSON *suspects = places_of_growth(laboratory, COMMAND_LINE("rivals", "also")),
		    *place;
	const cJSON *growth = places_of_growth(laboratory, COMMAND_LINE("landed"));
	double *weights = memory_get((edits->count + 1) * sizeof(*weights)), of_file = 0;

	for (size_t i = 0; i < edits->count; i++) {
		const struct edit *edit = &edits->list[i];
		const char *path = edit_path(edits, edit);

		if (!i || edit->file != edit[-1].file)
			of_file = !suspects_include_path(laboratory, path) ? ODDS_OF_UNLIKELY
				  : is_file_of_any(laboratory, growth, path)
					  ? ODDS_IN_FILE_OF_GROWTH
					  : 1;
		weights[i] = of_file * (seems_cosmetic(edit) ? ODDS_OF_UNLIKELY : 1);
	}
	cJSON_ArrayForEach (place, suspects) {
		const bool *set = suspects_at(laboratory, edits, place);

		for (size_t i = 0; set && i < edits->count; i++)
			weights[i] = set[i] ? ODDS_AT_SUSPECT : weights[i];
	}
	return weights;
}

double suspects_weigh_step(const struct laboratory *laboratory, const struct history_step *step)
{
	const cJSON *growth = places_of_growth(laboratory, COMMAND_LINE("rivals", "landed"));
	double weight = step->commit ? 0 : 1;
	const cJSON *place;

	for (size_t i = 0; i < step->paths.count; i++)
		if (suspects_include_path(laboratory, step->paths.words[i]))
			weight = fmax(weight,
				      is_file_of_any(laboratory, growth, step->paths.words[i])
					      ? sqrt(ODDS_IN_FILE_OF_GROWTH)
					      : 1);
	cJSON_ArrayForEach (place, growth)
		if (weight > 0 && step->commit &&
		    same_text(json_text(place, "commit", NULL), step->commit))
			weight = sqrt(ODDS_AT_SUSPECT);
	return weight;
}
