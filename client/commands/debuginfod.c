/* The command `debuginfod`. The daemon stays off the network, and only reads debuginfod's cache. */
#include <stdlib.h>

#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/io/output.h"
#include "client/record/process.h"
#include "client/rpc/rpc.h"

#define FINDER "debuginfod-find"

/* A binary leads to its debug file, and that to a dwz file. */
#define ROUNDS 3

struct fetching {
	cJSON *tried; /* by "KIND BUILD-ID" */
	size_t found, failed;
};

/* False if it has been tried before. */
static bool fetch(struct fetching *fetching, const cJSON *file, const char *binary)
{
	const char *kind = json_text(file, "kind", ""), *id = json_text(file, "build_id", "");
	const char *key = text_format("%s %s", kind, id);

	if (json_has(fetching->tried, key))
		return false;
	json_set(fetching->tried, key, cJSON_CreateTrue());
	struct finished finished = process_run(COMMAND_LINE(FINDER, kind, id), NULL, OUTPUT_DROP);

	if (finished.status == 0)
		output_line(STYLE_PLAIN, "Fetched the %s of %s", kind, binary);
	else
		output_line(STYLE_DIM, "No %s for %s: %.*s", kind, binary,
			    (int)strcspn(finished.errors, "\n"), finished.errors);
	output_flush();
	fetching->found += finished.status == 0;
	fetching->failed += finished.status != 0;
	return true;
}

/* Says whether anything was tried. */
static bool fetch_lacking(struct fetching *fetching, const cJSON *params)
{
	const cJSON *info = rpc_result(rpc_exchange_pages("info", params, NULL));
	const cJSON *binaries = json_get(info, "binaries"), *binary, *file;
	bool has_tried = false;

	cJSON_ArrayForEach (binary, binaries) {
		const cJSON *lacks = json_get(binary, "lacks");

		cJSON_ArrayForEach (file, lacks)
			has_tried |= fetch(fetching, file, json_text(binary, "path", ""));
	}
	return has_tried;
}

static int run_debuginfod(struct invocation *invocation)
{
	struct fetching fetching = {.tried = cJSON_CreateObject()};
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers)
		fail("DEBUGINFOD_URLS names no server; set it to one that you trust");
	if (!program_find(FINDER, NULL))
		fail("cannot find " FINDER "; install the package debuginfod (on Fedora, "
		     "elfutils-debuginfod-client)");
	operands_refuse_pipes(invocation);
	files_from_operands(invocation, DEFAULT_FILE);
	const cJSON *files = cJSON_Duplicate(json_get(invocation->params, "files"), true), *file;

	cJSON_ArrayForEach (file, files) {
		json_remove(invocation->params, "files");
		json_append(invocation->params, "files", cJSON_CreateString(file->valuestring));
		for (int round = 0; round < ROUNDS && fetch_lacking(&fetching, invocation->params);
		     round++)
			continue;
	}
	if (!fetching.found && !fetching.failed)
		output_line(STYLE_PLAIN,
			    "There is nothing to download: no file with a build-id is missing.");
	return 0;
}

COMMAND(debuginfod, .operands = "[FILE...]", .rank = 147,
	.summary = "Download the binaries and debug files that recordings lack",
	.details = "Runs " FINDER
		   ", which sends build-ids to the servers in DEBUGINFOD_URLS. Later "
		   "queries use what it gets. FILE is " DEFAULT_FILE " by default.",
	.groups = OPTION_GROUPS(&symbol_options), .run = run_debuginfod);
