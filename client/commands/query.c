#include "client/commands/query.h"

#include "client/base/names.h"
#include "client/io/json_print.h"
#include "client/render/short_json.h"
#include "client/rpc/rpc.h"

/* Verdict, heading, footer and prompt. */
#define LINES_AROUND_TABLE 13
#define FEWEST_ROWS 10

unsigned rows_on_screen(void)
{
	size_t height = GREATER(output_height(), LINES_AROUND_TABLE + FEWEST_ROWS);

	return (unsigned)LESSER(height - LINES_AROUND_TABLE, READABLE_ROWS);
}

static bool has_chosen_event(const struct invocation *invocation)
{
	return json_has(invocation->params, "event") ||
	       json_has(invocation->side_params[0], "event") ||
	       json_has(invocation->side_params[1], "event");
}

/* Folded stacks are text, but other programs read them. */
static const cJSON *result_to_show(const cJSON *reply, const struct view *view)
{
	cJSON *result = rpc_result(reply);

	if (view_folds_names(view) &&
	    (view->format != FORMAT_TEXT || !same_text(json_text(result, "type", ""), "folded")))
		names_fold_all(result);
	return result;
}

static bool has_samples(const cJSON *result)
{
	const cJSON *sides = json_get(result, "sides"), *side;

	cJSON_ArrayForEach (side, sides)
		if (json_number(side, "samples") > 0)
			return true;
	return false;
}

/* An event that cannot be shown costs the user nothing of the others. */
static void print_other_event(struct answer answer, const struct query *query, const char *event)
{
	cJSON *params = cJSON_Duplicate(answer.params, true);

	json_set_text(params, "event", event);
	json_remove(params, "fail_above");
	json_remove(params, "fail_memory_above");
	/* Of a suite, every event is shown for the benchmark that the first one chose. */
	const char *benchmark = json_text(json_item(answer.result, "sides", 0), "benchmark", NULL);

	if (benchmark && json_count(answer.result, "benchmarks") > 1)
		json_set_text(params, "benchmark", benchmark);
	if (!output_flush())
		return;
	const cJSON *reply = rpc_exchange_pages(query->method, params, query->list);

	if (!json_has(reply, "result")) {
		notice("warning: the event %s is left out: %s", event,
		       json_text(json_get(reply, "error"), "message", ""));
		return;
	}
	if (benchmark && !has_samples(json_get(reply, "result")))
		return;
	answer.params = params;
	answer.result = result_to_show(reply, answer.view);
	output_raw("\n");
	query->print(&answer);
}

void query_name_other_events(const struct invocation *invocation, const cJSON *result)
{
	if (!has_chosen_event(invocation) && json_count(result, "other_events"))
		notice("this is the event %s; --event chooses another of: %s",
		       json_text(json_item(result, "sides", 0), "event", ""),
		       json_join(result, "other_events"));
}

static void print_other_events(const struct answer *answer, const struct query *query)
{
	const cJSON *events = json_get(answer->result, "other_events"), *event;

	if (answer->view->format > FORMAT_MARKDOWN) {
		query_name_other_events(answer->invocation, answer->result);
		return;
	}
	cJSON_ArrayForEach (event, events)
		if (cJSON_IsString(event))
			print_other_event(*answer, query, event->valuestring);
}

/* Prints the result whole, or with --summary in its short form. */
static void print_json(const struct invocation *invocation, const cJSON *result)
{
	size_t limit = json_flag(invocation->settings, "all")
			       ? SIZE_MAX
			       : (size_t)json_number(invocation->params, "limit");

	json_print(json_flag(invocation->settings, "summary") ? short_json(result, limit) : result);
}

const cJSON *query_run_once(struct invocation *invocation, const struct query *query)
{
	struct view view = view_of(invocation);
	cJSON *params = invocation->params;

	if (query->readable && !view_is_data(&view) && !json_has(params, "limit") &&
	    !json_flag(invocation->settings, "all"))
		json_set_number(params, "limit", query->readable);
	const cJSON *result =
		result_to_show(rpc_exchange_pages(query->method, params, query->list), &view);

	if (view.format == FORMAT_JSON)
		print_json(invocation, result);
	else
		query->print(&(struct answer){invocation, &view, params, result});
	return result;
}

const cJSON *query_run(struct invocation *invocation, const struct query *query)
{
	struct view view = view_of(invocation);
	const cJSON *result = query_run_once(invocation, query);

	if (view.format != FORMAT_JSON && !has_chosen_event(invocation))
		print_other_events(&(struct answer){invocation, &view, invocation->params, result},
				   query);
	return result;
}
