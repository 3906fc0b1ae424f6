#include "client/cli/sides.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/base/memory.h"
#include "client/io/files.h"
#include "client/io/spool.h"
#include "client/rpc/rpc.h"

static cJSON *spooled;

/* Nobody can ask for these files again, so the daemon should not hold on to them. */
static void unload_spooled(void)
{
	rpc_tell("unload", spooled);
}

static const char *spool_until_exit(const char *operand)
{
	const char *path = spool(operand);

	/* Handlers run in reverse order, so this one runs while the copies still exist. */
	if (!spooled) {
		spooled = cJSON_CreateObject();
		atexit(unload_spooled);
	}
	if (!json_lists(spooled, "files", path))
		json_append(spooled, "files", cJSON_CreateString(path));
	return path;
}

static void add_file(cJSON *owner, const char *operand)
{
	const char *path =
		spool_is_needed(operand) ? spool_until_exit(operand) : path_absolute(operand);

	json_append(owner, "files", cJSON_CreateString(path));
}

static cJSON *add_side(struct invocation *invocation)
{
	bool is_later = json_has(invocation->params, "sides");
	cJSON *side = cJSON_Duplicate(invocation->side_params[is_later], true);

	json_append(invocation->params, "sides", side);
	return side;
}

static void add_sides_of_runs(struct invocation *invocation)
{
	for (size_t group = 0; group <= invocation->last_group; group++) {
		cJSON *side = add_side(invocation);

		for (size_t i = 0; i < invocation->operand_count; i++)
			if (invocation->operands[i].group == group)
				add_file(side, invocation->operands[i].text);
		if (!json_has(side, "files"))
			usage_fail(invocation, "--vs needs recordings before and after it");
	}
}

/* An amount of work does not tell two parts of one file apart, as a filter does. */
static bool has_side_filter(const struct invocation *invocation)
{
	for (size_t side = 0; side < 2; side++)
		for (const cJSON *member = invocation->side_params[side]->child; member;
		     member = member->next)
			if (!same_text(member->string, "work"))
				return true;
	return false;
}

void params_add_cwd(cJSON *params)
{
	if (!json_has(params, "cwd") && working_folder())
		json_set_text(params, "cwd", path_absolute("."));
}

void sides_from_operands(struct invocation *invocation, enum sides_shape shape)
{
	bool sides_differ = invocation->side_params[0]->child || invocation->side_params[1]->child;
	bool compares =
		shape == SIDES_COMPARED || sides_differ || handed_over_by(invocation, "diff");
	size_t count = invocation->operand_count;

	params_add_cwd(invocation->params);
	if (shape == SIDES_ONE && (sides_differ || invocation->last_group))
		usage_fail(invocation, "%s has one side, so --vs, --old-X and --new-X do not apply",
			   invocation->command->name);
	if (invocation->last_group ||
	    (count && (shape == SIDES_ONE || json_flag(invocation->settings, "one-side")))) {
		add_sides_of_runs(invocation);
		return;
	}
	if (count == 1 && has_side_filter(invocation))
		add_file(add_side(invocation), invocation->operands[0].text);
	else if (count < 2 && compares)
		add_file(add_side(invocation), DEFAULT_OLD_FILE);
	if (!count)
		add_file(add_side(invocation), DEFAULT_FILE);
	for (size_t i = 0; i < count; i++)
		add_file(add_side(invocation), invocation->operands[i].text);
}

void files_from_operands(struct invocation *invocation, const char *otherwise)
{
	if (invocation->last_group || invocation->side_params[0]->child ||
	    invocation->side_params[1]->child)
		usage_fail(invocation, "%s has no sides, so --vs, --old-X and --new-X do not apply",
			   invocation->command->name);
	for (size_t i = 0; i < invocation->operand_count; i++)
		add_file(invocation->params, invocation->operands[i].text);
	if (!invocation->operand_count && otherwise)
		add_file(invocation->params, otherwise);
}

void operands_refuse_pipes(const struct invocation *invocation)
{
	for (size_t i = 0; i < invocation->operand_count; i++)
		if (spool_is_needed(invocation->operands[i].text))
			usage_fail(invocation,
				   "%s needs a file on disk, and '%s' is a pipe or standard input",
				   invocation->command->name, invocation->operands[i].text);
}

cJSON *sides_all_files(const cJSON *params)
{
	const cJSON *sides = json_get(params, "sides"), *side, *file;
	cJSON *all = cJSON_CreateObject();

	cJSON_ArrayForEach (side, sides) {
		const cJSON *files = json_get(side, "files");

		cJSON_ArrayForEach (file, files)
			if (!json_lists(all, "files", file->valuestring))
				json_append(all, "files", cJSON_CreateString(file->valuestring));
	}
	return all;
}

cJSON *sides_watch_params(const cJSON *params)
{
	static const char *const loading[] = {"symfs",	 "buildid_dir", "kallsyms",
					      "vmlinux", "cwd",		"source_map"};
	const cJSON *all = sides_all_files(params), *files = json_get(all, "files"), *file;
	cJSON *watch = cJSON_CreateObject();

	cJSON_ArrayForEach (file, files) {
		const char *path = file->valuestring;

		/* perf record begins by renaming X to X.old, and X is unfinished at that moment. */
		if (!ends_with(path, ".old") ||
		    !json_lists(all, "files", text_copy(path, strlen(path) - strlen(".old"))))
			json_append(watch, "files", cJSON_CreateString(path));
	}
	for (size_t i = 0; i < COUNT_OF(loading); i++)
		if (json_has(params, loading[i]))
			json_set(watch, loading[i],
				 cJSON_Duplicate(json_get(params, loading[i]), true));
	return watch;
}

const char *side_name(size_t index, size_t count)
{
	if (count <= 2)
		return index ? "new" : "old";
	return index ? text_format("#%zu", index) : "base";
}

const char *side_title(size_t index, size_t count)
{
	const char *name = side_name(index, count);

	return text_format("%c%s", toupper(*name), name + 1);
}

const char *side_key(size_t index, size_t count, const char *figure)
{
	return count <= 2 ? text_format("%s_%s", side_name(index, count), figure)
			  : text_format("%s_%zu", figure, index);
}

const char *recording_shown(const char *path)
{
	const char *origin = spool_origin(path);

	return origin ? origin : path_shown(path);
}

static const char *value_shown(const cJSON *value)
{
	struct builder items = {0};
	const cJSON *item;

	if (!cJSON_IsArray(value))
		return cJSON_IsString(value) ? value->valuestring : cJSON_PrintUnformatted(value);
	cJSON_ArrayForEach (item, value)
		builder_join(&items, ",",
			     cJSON_IsString(item) ? item->valuestring : json_digits(item));
	return builder_text(&items);
}

const char *side_shown(const cJSON *side)
{
	size_t runs = json_count(side, "files");
	const char *first = cJSON_GetStringValue(json_item(side, "files", 0));
	struct builder shown = {0};
	const cJSON *member;

	builder_put(&shown, first ? recording_shown(first) : "");
	if (runs > 1)
		builder_put(&shown, text_format(" and %zu more", runs - 1));
	cJSON_ArrayForEach (member, side) {
		if (same_text(member->string, "files") || same_text(member->string, "event"))
			continue;
		builder_put(&shown, text_format(", %s %s", member->string, value_shown(member)));
	}
	return builder_text(&shown);
}
