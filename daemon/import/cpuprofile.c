/* Reads the .cpuprofile of V8, which node, Deno and Chromium write: a call tree and its samples. */
#include <cJSON.h>
#include <ctype.h>

#include "base/job.h"
#include "import/readers.h"
#include "proto/path.h"

#define NS_PER_MICROSECOND 1000
/* Beyond this, a double does not hold every whole number. */
#define MAX_EXACT 9007199254740992.0
/* A prime above any number of samples, so that its multiples visit every remainder once. */
#define SCATTERING_PRIME 4294967311U

struct v8_node {
	const cJSON *json;
	uint32_t parent;
	uint32_t stack; /* as a caller; NO_ID until it is made */
	uint32_t binary, function;
	const char *path;
	bool is_idle;
	uint32_t samples, placed;
	/* Its sums, one for each line. */
	uint32_t first_sum, sum_count;
	uint64_t ticks;
};

struct v8_sample {
	int64_t time;
	uint32_t node;
};

struct v8_reader {
	struct import_builder *builder;
	VEC(struct v8_node) nodes;
	struct idmap node_ids, frame_ids;
	VEC(struct v8_sample) samples;
	struct import_event event;
	VEC(uint64_t) ticks_until; /* by sum: the ticks of its node, up to and with its own */
};

static const cJSON *member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool has_key(struct cursor text, const char *key)
{
	return memmem(text.at, cursor_left(&text), key, strlen(key)) != NULL;
}

bool cpuprofile_recognise(struct cursor head)
{
	while (head.at < head.end && isspace(*head.at))
		head.at++;
	return head.at < head.end && *head.at == '{' && !has_key(head, "\"traceEvents\"") &&
	       (has_key(head, "\"nodes\"") || has_key(head, "\"endTime\""));
}

static struct error *damaged(const struct v8_reader *reader, const char *fault)
{
	return error_new(ERROR_CORRUPT, "%s is JSON, but no whole .cpuprofile: %s",
			 reader->builder->path, fault);
}

/* -1 if it is no number that can be a time, an id or a count. */
static int64_t whole_number(const cJSON *item)
{
	return cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble < MAX_EXACT
		       ? (int64_t)item->valuedouble
		       : -1;
}

static uint32_t small_number(int64_t number)
{
	return number > 0 && number <= INT32_MAX ? (uint32_t)number : 0;
}

static uint32_t node_of(const struct v8_reader *reader, const cJSON *id)
{
	return idmap_get(&reader->node_ids, (uint64_t)whole_number(id));
}

static struct error *read_tree(struct v8_reader *reader, const cJSON *nodes)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, nodes) {
		int64_t id = whole_number(member(item, "id"));
		uint32_t index = (uint32_t)reader->nodes.count;

		job_poll_at(index);
		if (id < 0 || !cJSON_IsObject(member(item, "callFrame")))
			return damaged(reader, "a node has no `id` or no `callFrame`");
		if (idmap_get_or_put(&reader->node_ids, (uint64_t)id, index) != index)
			return damaged(reader, "two nodes have one `id`");
		vec_push(reader->builder->scratch, &reader->nodes,
			 (struct v8_node){item, .parent = NO_ID, .stack = NO_ID});
	}
	vec_each (node, &reader->nodes) {
		if (node->parent == NO_ID)
			node->parent = node_of(reader, member(node->json, "parent"));
		cJSON_ArrayForEach (item, member(node->json, "children")) {
			uint32_t child = node_of(reader, item);

			if (child == NO_ID)
				return damaged(reader, "a node has a child that is not listed");
			reader->nodes.items[child].parent = (uint32_t)(node - reader->nodes.items);
		}
	}
	return NULL;
}

/* A module has a file URL, with escapes; a script has its path, and a page its address. */
static const char *path_of_url(struct import_builder *builder, const char *url)
{
	if (!starts_with(url, "file://"))
		return import_text(builder, url, strlen(url));
	char *path = pool_strdup(builder->scratch, url + strlen("file://"));

	return import_text(builder, path, path_unescape(path));
}

static const char *text_member(const cJSON *object, const char *key)
{
	const char *text = cJSON_GetStringValue(member(object, key));

	return text ? text : "";
}

static struct error *name_node(struct v8_reader *reader, struct v8_node *node)
{
	struct import_builder *builder = reader->builder;
	const cJSON *frame = member(node->json, "callFrame");
	const char *name = text_member(frame, "functionName"), *url = text_member(frame, "url");
	bool is_built_in = !*url || starts_with(url, "node:");

	if (strlen(name) > IMPORT_MAX_TEXT)
		return import_limit_error(builder, IMPORT_MAX_TEXT, "bytes in a name");
	name = *name ? name : "(anonymous)";
	node->is_idle = !*url && same_text(name, "(idle)");
	node->binary = import_binary(builder, is_built_in ? "[runtime]" : IMPORT_PROGRAM,
				     (struct build_id){0}, true);
	node->path = starts_with(url, "data:") ? NULL : path_of_url(builder, url);
	/* V8 counts the lines and columns of definitions from 0. */
	node->function = import_function(
		builder, node->binary,
		(struct import_function){
			import_text(builder, name, strlen(name)), NULL, node->path,
			small_number(whole_number(member(frame, "lineNumber")) + 1),
			small_number(whole_number(member(frame, "columnNumber")) + 1) + 1});
	return NULL;
}

static uint32_t stack_at_line(struct v8_reader *reader, const struct v8_node *node, uint32_t line)
{
	struct import *import = reader->builder->import;
	uint32_t frame = idmap_get_or_put(&reader->frame_ids, pack_ids(node->function, line),
					  (uint32_t)import->frames.count);
	const struct v8_node *parent =
		node->parent == NO_ID ? NULL : &reader->nodes.items[node->parent];

	if (frame == import->frames.count)
		import_named_frame(
			reader->builder, node->binary,
			&(struct import_level){node->function, line, line ? node->path : NULL}, 1);
	return trie_child(&import->stacks, parent ? parent->stack : TRIE_ROOT, frame);
}

/* Names the node, and gives its callers their stacks. The root, `(root)`, is no function. */
static struct error *prepare_node(struct v8_reader *reader, struct v8_node *node, id_vec *callers)
{
	struct v8_node *nodes = reader->nodes.items;

	callers->count = 0;
	for (uint32_t at = node->parent; at != NO_ID && nodes[at].stack == NO_ID;
	     at = nodes[at].parent) {
		if (callers->count == reader->nodes.count)
			return damaged(reader, "a node is among its own callers");
		if (callers->count == IMPORT_MAX_DEPTH)
			return import_limit_error(reader->builder, IMPORT_MAX_DEPTH,
						  "frames in a stack");
		vec_push(reader->builder->scratch, callers, at);
	}
	while (callers->count) {
		struct v8_node *caller = &nodes[callers->items[--callers->count]];

		if (caller->parent == NO_ID &&
		    same_text(text_member(member(caller->json, "callFrame"), "functionName"),
			      "(root)")) {
			caller->stack = TRIE_ROOT;
			continue;
		}
		TRY(name_node(reader, caller));
		caller->stack = stack_at_line(reader, caller, 0);
	}
	return name_node(reader, node);
}

static void add_sum(struct v8_reader *reader, struct v8_node *node, uint32_t line, uint32_t ticks)
{
	struct pool *scratch = reader->builder->scratch;

	node->ticks += ticks;
	node->sum_count++;
	vec_push(scratch, &reader->ticks_until, node->ticks);
	vec_push(scratch, &reader->event.sums,
		 (struct import_sum){.stack = stack_at_line(reader, node, line)});
}

static void add_sums(struct v8_reader *reader, struct v8_node *node)
{
	const cJSON *position;

	node->first_sum = (uint32_t)reader->event.sums.count;
	cJSON_ArrayForEach (position, member(node->json, "positionTicks")) {
		uint32_t ticks = small_number(whole_number(member(position, "ticks")));

		if (ticks)
			add_sum(reader, node, small_number(whole_number(member(position, "line"))),
				ticks);
	}
	if (!node->sum_count)
		add_sum(reader, node, 0, 1);
}

/*
 * V8 says how many of a node's samples each line had, but not which. They are dealt to the lines
 * in a scattered order, so that each line gets its number, and a part of the time its share.
 */
static uint32_t next_sum(const struct v8_reader *reader, struct v8_node *node)
{
	uint64_t place =
		(uint64_t)node->placed++ * (SCATTERING_PRIME % node->samples) % node->samples;
	double tick = ((double)place + 0.5) * (double)node->ticks / node->samples;
	uint32_t first = node->first_sum, last = first + node->sum_count - 1;

	while (first < last) {
		uint32_t middle = first + (last - first) / 2;

		if ((double)reader->ticks_until.items[middle] > tick)
			last = middle;
		else
			first = middle + 1;
	}
	return first;
}

static int earliest_first(const void *left, const void *right)
{
	const struct v8_sample *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->node, b->node);
}

/* Samples come from two threads, so the step from one to the next can be negative. */
static struct error *read_samples(struct v8_reader *reader, const cJSON *profile, double time)
{
	const cJSON *steps = member(profile, "timeDeltas"), *step = steps ? steps->child : NULL,
		    *id;

	cJSON_ArrayForEach (id, member(profile, "samples")) {
		uint32_t node = node_of(reader, id);

		job_poll_at(reader->samples.count);
		if (node == NO_ID)
			return damaged(reader, "a sample is of a node that is not listed");
		if (!step || !cJSON_IsNumber(step))
			return damaged(reader, "a sample has no number in `timeDeltas`");
		time += step->valuedouble;
		if (!(time >= 0 && time < MAX_EXACT))
			return damaged(reader, "the time of a sample is out of range");
		reader->nodes.items[node].samples++;
		vec_push(reader->builder->scratch, &reader->samples,
			 (struct v8_sample){(int64_t)(time * NS_PER_MICROSECOND), node});
		step = step->next;
	}
	vec_sort(&reader->samples, earliest_first);
	return NULL;
}

/* A sample lasts until the next one. The thread's idle time is no cost. */
static struct error *weigh_samples(struct v8_reader *reader)
{
	struct import *import = reader->builder->import;
	id_vec callers = {0};

	vec_each (sample, &reader->samples) {
		struct v8_node *node = &reader->nodes.items[sample->node];
		uint64_t time = (uint64_t)sample->time;
		uint64_t end = sample < vec_last(&reader->samples) ? (uint64_t)sample[1].time
								   : import->last_time;

		job_poll_at((size_t)(sample - reader->samples.items));
		if (!node->sum_count && !node->is_idle)
			TRY(prepare_node(reader, node, &callers));
		if (node->is_idle)
			continue;
		if (!node->sum_count)
			add_sums(reader, node);
		uint32_t sum = next_sum(reader, node);

		reader->event.sums.items[sum].samples++;
		reader->event.sums.items[sum].value += end - time;
		vec_push(reader->builder->scratch, &reader->event.timeline,
			 (struct import_timed_sample){time, end - time, sum});
	}
	return NULL;
}

static void delete_json(void *json)
{
	cJSON_Delete(json);
}

/* cJSON allocates outside the pools, so its memory is charged before it does. */
static struct error *parse(struct pool *pool, const char *path, struct cursor text,
			   const cJSON **out)
{
	size_t values = 1, size = cursor_left(&text);
	const char *start = (const char *)text.at, *end = start;

	for (size_t i = 0; i < size; i++)
		values += start[i] == ',' || start[i] == '[' || start[i] == '{';
	pool_charge(pool, values * sizeof(cJSON) + size);
	cJSON *json = cJSON_ParseWithLengthOpts(start, size, &end, false);

	if (json)
		pool_defer(pool, delete_json, json);
	while (json && end < start + size && isspace((unsigned char)*end))
		end++;
	if (!json || end < start + size)
		return error_new(
			ERROR_CORRUPT,
			"%s begins as a .cpuprofile, but at byte %td of %zu its JSON is cut "
			"off, malformed, or nested more than %d deep",
			path, end - start, size, CJSON_NESTING_LIMIT);
	*out = json;
	return NULL;
}

struct error *cpuprofile_read(struct import_builder *builder, struct cursor contents)
{
	SCRATCH_POOL(tree, builder->scratch);
	struct import *import = builder->import;
	struct v8_reader reader = {
		builder, .node_ids.pool = tree, .frame_ids.pool = tree,
		.event = {"cpu", .traits = {.unit = UNIT_NANOSECONDS, .is_cpu_time = true}}};
	const cJSON *profile = NULL;

	TRY(parse(tree, builder->path, contents, &profile));
	/* The inspector's reply to Profiler.stop has it as a member. */
	if (member(profile, "profile"))
		profile = member(profile, "profile");
	int64_t start = whole_number(member(profile, "startTime"));
	int64_t end = whole_number(member(profile, "endTime"));

	if (!cJSON_IsArray(member(profile, "nodes")) ||
	    !cJSON_IsArray(member(profile, "samples")) || start < 0)
		return damaged(&reader, "it lacks `nodes`, `samples` or `startTime`");
	TRY(read_tree(&reader, member(profile, "nodes")));
	TRY(read_samples(&reader, profile, (double)start));
	import->first_time = (uint64_t)start * NS_PER_MICROSECOND;
	import->last_time = (uint64_t)GREATER(start, end) * NS_PER_MICROSECOND;
	if (reader.samples.count) {
		import->first_time =
			LESSER(import->first_time, (uint64_t)reader.samples.items->time);
		import->last_time =
			GREATER(import->last_time, (uint64_t)vec_last(&reader.samples)->time);
	}
	import_task(builder, (struct import_task){.comm = IMPORT_PROGRAM});
	TRY(weigh_samples(&reader));
	vec_push(builder->scratch, &import->events, reader.event);
	return NULL;
}
