#include "server/methods/export/flame_page.h"

#include "query/export/flame.h"
#include "server/methods/query_reply.h"
#include "server/rpc/params.h"

static const char data_mark[] = "@PROFILE@";

enum {
	LONGEST_NAME = 1000
};

struct flame_page {
	struct json_writer json;
	const struct flame *flame;
	const cJSON *params;
	enum stack_value value;
	/* Only the names that the page uses, numbered as they come. */
	id_vec names;
	uint32_t *name_numbers;
};

static uint32_t name_number(struct flame_page *page, uint32_t name)
{
	if (page->name_numbers[name] == NO_ID) {
		page->name_numbers[name] = (uint32_t)page->names.count;
		vec_push(page->flame->query->pool, &page->names, name);
	}
	return page->name_numbers[name];
}

/* Columns, because they take a fraction of the room of one object for each frame. */
static void write_column(struct flame_page *page, const char *key, uint32_t side,
			 const struct weight *weights, enum stack_value value)
{
	const struct query *query = page->flame->query;

	json_array(&page->json, key);
	for (size_t frame = 0; frame < page->flame->frames.count;
	     frame++, weights += query->run_count)
		json_uint(&page->json, NULL,
			  stack_value_of(query_sum(query, side, weights), value));
	json_end_array(&page->json);
}

/* The judge allows for the machine's speed, so its direction need not be that of the figures. */
static void write_significance(struct flame_page *page)
{
	const struct flame *flame = page->flame;
	const struct weight *weights = flame->total;

	json_object(&page->json, "directions");
	for (size_t frame = 0; frame < flame->frames.count;
	     frame++, weights += flame->query->run_count) {
		struct estimate judged = judge_row(&flame->frame_family, 1, weights);

		if (judged.significant)
			json_int(&page->json, pool_printf(flame->query->pool, "%zu", frame),
				 judged.change > 0 ? 1 : -1);
	}
	json_end_object(&page->json);
}

static void write_frames(struct flame_page *page)
{
	struct json_writer *json = &page->json;
	const struct flame *flame = page->flame;

	json_object(json, "frames");
	json_array(json, "parent");
	vec_each (frame, &flame->frames)
		json_int(json, NULL, (int32_t)frame->parent);
	json_end_array(json);
	json_array(json, "name");
	vec_each (frame, &flame->frames)
		json_int(json, NULL,
			 frame->name == NO_ID ? -1 : (int64_t)name_number(page, frame->name));
	json_end_array(json);
	json_array(json, "sides");
	for (uint32_t side = 0; side < flame->query->side_count; side++) {
		json_object(json, NULL);
		write_column(page, "total", side, flame->total, page->value);
		write_column(page, "self", side, flame->self, page->value);
		write_column(page, "samples", side, flame->total, VALUE_SAMPLES);
		json_end_object(json);
	}
	json_end_array(json);
	if (flame->query->side_count > 1)
		write_significance(page);
	json_bool(json, "levelled", flame->is_levelled);
	json_uint(json, "left_out", flame->frames_left_out);
	json_real(json, "widest_left_out", flame->widest_left_out);
	json_end_object(json);
}

static void write_rows(struct flame_page *page)
{
	struct json_writer *json = &page->json;
	const struct flame *flame = page->flame;

	json_array(json, "rows");
	vec_each (row, &flame->rows) {
		json_object(json, NULL);
		json_uint(json, "name", name_number(page, row->name));
		json_array(json, "sides");
		for (uint32_t side = 0; side < flame->query->side_count; side++) {
			json_object(json, NULL);
			reply_figures(json, flame->query, side, row->weights);
			reply_comparison(json, flame->query, side, row->weights,
					 &flame->row_family);
			json_end_object(json);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_uint(json, "rows_left_out", flame->rows_left_out);
}

static const char *shortened(struct pool *pool, const char *text)
{
	int length = LONGEST_NAME;

	if (strlen(text) <= LONGEST_NAME)
		return text;
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return pool_printf(pool, "%.*s\xe2\x80\xa6", length, text);
}

static const char *inlining_mark(const struct query *query, uint32_t function)
{
	const struct function_member *old = query->pairs.functions.items[function].sides;
	const struct function_member *new = old + query->side_count - 1;

	if (old->entry && new->entry && old->inlined != new->inlined)
		return old->inlined ? "inlined in old" : "inlined in new";
	return pairs_last_function(query, function)->inlined ? "inlined" : NULL;
}

static void write_name(struct json_writer *json, struct query *query, const struct frame_name *name)
{
	const struct function_member *last = pairs_last_function(query, name->function);
	const struct name_entry *first = query->pairs.functions.items[name->function].sides->entry;

	json_object(json, NULL);
	json_string(json, "text", shortened(query->pool, name->text));
	json_string(json, "dso", last->dso);
	if (name->line == NO_ID && inlining_mark(query, name->function))
		json_string(json, "inlined", inlining_mark(query, name->function));
	if (name->line != NO_ID)
		json_string(json, "function",
			    shortened(query->pool, frame_names_function(query, name->function)));
	if (first && first->name && !same_text(first->name, last->entry->name))
		json_string(json, "was", shortened(query->pool, first->name));
	json_end_object(json);
}

static const char *option_value(struct pool *pool, const cJSON *value)
{
	const char *text = NULL;

	if (cJSON_IsNumber(value))
		return pool_printf(pool, "%.15g", value->valuedouble);
	if (!cJSON_IsArray(value))
		return cJSON_GetStringValue(value);
	for (const cJSON *item = value->child; item; item = item->next) {
		const char *word = cJSON_IsNumber(item) ? pool_printf(pool, "%d", item->valueint)
							: item->valuestring;

		text = text ? pool_printf(pool, "%s,%s", text, word) : word;
	}
	return text;
}

/* Writes the parameters that choose samples or change their weight, as the options of perfq. */
static void write_filters_of(struct flame_page *page, const cJSON *owner, const char *prefix)
{
	static const char *const filters[][2] = {
		{"comms", "comms"},
		{"labels", "label"},
		{"pid", "pid"},
		{"tid", "tid"},
		{"cpu", "cpu"},
		{"time", "time"},
		{"focus", "focus"},
		{"ignore", "ignore"},
		{"context", "context"},
		{"dsos", "dsos"},
		{"symbols", "symbols"},
		{"max_stack", "max-stack"},
		{"percentage", "percentage"},
	};
	struct pool *pool = page->flame->query->pool;

	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		const char *value = option_value(pool, params_get(owner, filters[i][0]));

		if (value)
			json_string(&page->json, NULL,
				    pool_printf(pool, "--%s%s %s", prefix, filters[i][1],
						shortened(pool, value)));
	}
}

static void write_filters(struct flame_page *page)
{
	const cJSON *first = params_get(page->params, "sides")->child;

	json_array(&page->json, "filters");
	write_filters_of(page, page->params, "");
	write_filters_of(page, first, first->next ? "old-" : "");
	write_filters_of(page, first->next, "new-");
	json_end_array(&page->json);
}

static void write_warnings(struct json_writer *json, const struct warnings *warnings)
{
	json_array(json, "warnings");
	vec_each (warning, &warnings->list) {
		if (warning->is_minor)
			continue;
		json_object(json, NULL);
		json_string(json, "code", warning->code);
		json_string(json, "message", warning->message);
		json_real(json, "share", warning->share);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_data(struct flame_page *page)
{
	struct json_writer *json = &page->json;
	const struct flame *flame = page->flame;
	struct query *query = flame->query;

	json_object(json, NULL);
	reply_query(json, query, &(struct totals_extra){.family = &flame->row_family});
	json_bool(json, "by_samples", page->value == VALUE_SAMPLES);
	json_bool(json, "by_line", flame->names->style.by_line);
	json_bool(json, "noise_from_runs", judge_has_runs(query));
	write_filters(page);
	write_frames(page);
	write_rows(page);
	json_array(json, "names");
	vec_each (name, &page->names)
		write_name(json, query, &flame->names->list.items[*name]);
	json_end_array(json);
	json_string(json, "findings", params_string(page->params, "findings", ""));
	write_warnings(json, query->warnings);
	json_end_object(json);
}

void flame_page_write(struct query *query, const cJSON *params, bool by_line,
		      enum stack_value value, struct buffer *out)
{
	const struct flame *flame = flame_build(query, by_line, value);
	struct flame_page page = {.json.out.pool = query->pool,
				  .flame = flame,
				  .params = params,
				  .value = value,
				  .name_numbers = pool_ids(query->pool, flame->names->list.count)};
	const char *template = (const char *)flame_page_template;
	const char *mark = strstr(template, data_mark);

	write_data(&page);
	buffer_add(out, template, (size_t)(mark - template));
	/* Without `<`, no name can end the script element or open a comment in it. */
	vec_each (byte, &page.json.out)
		if (*byte == '<')
			buffer_add_text(out, "\\u003c");
		else
			buffer_add_char(out, *byte);
	buffer_add_text(out, mark + strlen(data_mark));
}
