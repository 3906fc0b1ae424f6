#include "client/lsp/settings.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/option_groups.h"
#include "client/cli/options.h"
#include "client/cli/sides.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/lsp/uri.h"

/* The daemon watches at most 256 files for one request. */
#define MOST_FOUND 64

static const char *const keys[] = {"old", "new", "options"};

static const struct invocation *command_line;
static char *settings_json; /* NULL while the editor has set nothing */
static const char **folders;
static size_t folder_count;

void settings_init(struct invocation *invocation)
{
	operands_refuse_pipes(invocation);
	for (size_t i = 0; i < invocation->operand_count; i++)
		invocation->operands[i].text = path_absolute(invocation->operands[i].text);
	command_line = invocation;
}

static void add_folder(const char *path)
{
	if (!path)
		return;
	size_t length = strlen(path);

	while (length && path[length - 1] == '/')
		length--;
	*APPEND(folders, folder_count) = text_copy(path, length);
}

void settings_set_workspace(const cJSON *params)
{
	const cJSON *listed = json_get(params, "workspaceFolders"), *folder;
	IN_ARENA(NULL);

	cJSON_ArrayForEach (folder, listed)
		add_folder(uri_to_path(json_text(folder, "uri", NULL)));
	if (!folder_count)
		add_folder(uri_to_path(json_text(params, "rootUri", NULL)));
	if (folder_count)
		path_enter_folder(folders[0]);
}

const char *settings_editor_path(const char *real_path)
{
	for (size_t i = 0; i < folder_count; i++) {
		const char *real_folder = text_format("%s/", path_without_links(folders[i]));

		if (starts_with(real_path, real_folder))
			return text_format("%s/%s", folders[i], real_path + strlen(real_folder));
	}
	return real_path;
}

static bool is_empty(const cJSON *value)
{
	return !value || cJSON_IsNull(value) || (cJSON_IsArray(value) && !value->child) ||
	       same_text(cJSON_GetStringValue(value), "");
}

bool settings_apply(const cJSON *settings)
{
	cJSON *chosen = cJSON_CreateObject();
	bool is_ours = json_has(settings, "perfq");

	if (is_ours)
		settings = json_get(settings, "perfq");
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const cJSON *value = json_get(settings, keys[i]);

		is_ours |= value != NULL;
		if (!is_empty(value))
			json_set(chosen, keys[i], cJSON_Duplicate(value, true));
	}
	const char *text = chosen->child ? cJSON_PrintUnformatted(chosen) : NULL;

	if (!is_ours || same_text(text ? text : "", settings_json ? settings_json : ""))
		return false;
	free(settings_json);
	settings_json = text ? heap_text(text) : NULL;
	return true;
}

/* A setting is a string or a list of strings. The result ends with NULL. */
static char **words_of(const cJSON *settings, const char *key)
{
	const cJSON *value = json_get(settings, key);
	bool is_list = cJSON_IsArray(value);
	char **words = NULL;
	size_t count = 0;

	for (const cJSON *word = is_list ? value->child : value; word;
	     word = is_list ? word->next : NULL) {
		if (!cJSON_IsString(word))
			fail("the setting '%s' must be a list of strings", key);
		*APPEND(words, count) = word->valuestring;
	}
	*APPEND(words, count) = NULL;
	return words;
}

static struct invocation *parse_settings(const cJSON *settings)
{
	struct invocation *invocation =
		options_parse(command_line->command, NULL, words_of(settings, "options"));
	bool has_files = json_has(settings, "old") || json_has(settings, "new");

	if (json_has(invocation->settings, "socket"))
		fail("--socket belongs on the command line of 'perfq lsp', not in its settings");
	if (has_files && invocation->operand_count)
		fail("the setting 'options' has '%s', which is no option",
		     invocation->operands[0].text);
	for (char **file = words_of(settings, "old"); *file; file++)
		option_add_operand(invocation, NULL, *file);
	invocation->last_group += json_has(settings, "old");
	for (char **file = words_of(settings, "new"); *file; file++)
		option_add_operand(invocation, NULL, *file);
	if (json_has(settings, "old") && !json_has(settings, "new"))
		option_add_operand(invocation, NULL, DEFAULT_FILE);
	operands_refuse_pipes(invocation);
	return invocation;
}

static const char *escape_for_glob(const char *path)
{
	struct builder escaped = {0};

	for (const char *at = path; *at; at++) {
		if (strchr("*?[]{}\\", *at))
			builder_put(&escaped, "\\");
		builder_add(&escaped, at, 1);
	}
	return builder_text(&escaped);
}

struct found_recordings {
	cJSON *watch;
	const char *newest;
	struct timespec newest_time;
};

static void note_recording(struct found_recordings *found, const char *path)
{
	struct stat status;

	if (!json_lists(found->watch, "files", path) &&
	    json_count(found->watch, "files") < MOST_FOUND)
		json_append(found->watch, "files", cJSON_CreateString(path));
	if (!found->newest)
		found->newest = path;
	if (stat(path, &status) != 0)
		return;
	int order = COMPARE(status.st_mtim.tv_sec, found->newest_time.tv_sec);

	if (order > 0 || (!order && status.st_mtim.tv_nsec > found->newest_time.tv_nsec)) {
		found->newest = path;
		found->newest_time = status.st_mtim;
	}
}

/* People also record in build/ or target/release/, so the search goes two folders deep. */
static void search_folder(struct found_recordings *found, const char *folder)
{
	glob_t matches;

	note_recording(found, text_format("%s/" DEFAULT_FILE, folder));
	if (glob(text_format("%s/{*,*/*}/" DEFAULT_FILE, escape_for_glob(folder)), GLOB_BRACE, NULL,
		 &matches) != 0)
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		note_recording(found, text_format("%s", matches.gl_pathv[i]));
	globfree(&matches);
}

/* Makes operands of the newest perf.data and its perf.data.old, and returns all the `files` to
 * watch. */
static cJSON *find_recordings(struct invocation *invocation)
{
	struct found_recordings found = {.watch = cJSON_CreateObject()};
	bool has_one_file = invocation->side_params[0]->child || invocation->side_params[1]->child;

	for (size_t i = 0; i < folder_count; i++)
		search_folder(&found, path_without_links(folders[i]));
	if (!folder_count)
		search_folder(&found, path_absolute("."));
	const char *old = text_format("%s.old", found.newest);

	if (!has_one_file && access(old, F_OK) == 0)
		option_add_operand(invocation, NULL, old);
	option_add_operand(invocation, NULL, found.newest);
	return found.watch;
}

struct made_params {
	cJSON *query, *watch;
};

static void make_params(void *context)
{
	struct made_params *made = context;
	const cJSON *settings = settings_json ? json_parse(settings_json) : NULL;
	struct invocation invocation = settings ? *parse_settings(settings) : *command_line;
	bool has_runs_of_one_side = json_count(settings, "new") > 1 && !json_has(settings, "old");
	cJSON *found = NULL;

	made->query = invocation.params = cJSON_Duplicate(invocation.params, true);
	if (!invocation.operand_count)
		found = find_recordings(&invocation);
	sides_from_operands(&invocation, has_runs_of_one_side ? SIDES_ONE : SIDES_EITHER);
	if (json_count(made->query, "sides") > 2)
		fail("an editor shows one side or two: FILE, OLD NEW, or A1 A2 --vs B1 B2");
	made->watch = sides_watch_params(made->query);
	if (found)
		json_set(made->watch, "files", cJSON_DetachItemFromObject(found, "files"));
}

const char *settings_make_params(cJSON **query, cJSON **watch)
{
	struct made_params made = {0};
	const char *problem = fail_catch(make_params, &made);

	*query = problem ? NULL : made.query;
	*watch = problem ? NULL : made.watch;
	return problem;
}
