#include "query/export/pprof.h"

#include "base/job.h"
#include "import/pprof_fields.h"
#include "query/export/gzip.h"
#include "query/export/pprof_tables.h"
#include "query/export/protobuf.h"

enum {
	PIECE_BYTES = 1 << 18
};

struct pprof {
	struct query *query;
	struct pprof_tables *tables;
	struct gzip *gzip;
	struct buffer profile, sample, part;
	bool has_counts; /* whether a count of samples comes before each value */
};

/* The samples of one task with one stack. */
struct pprof_sample {
	uint32_t stack, task;
	struct weight weight;
};

static uint32_t string_id(struct pprof *pprof, const char *text)
{
	return pprof_tables_string(pprof->tables, text);
}

static void add_label(struct pprof *pprof, const char *key, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
	protobuf_number(&pprof->part, field, value);
	protobuf_nest(&pprof->sample, SAMPLE_LABEL, &pprof->part);
}

static void add_imported_label(struct pprof *pprof, const char *text)
{
	const char *value = strchr(text, '=');
	const char *key = pool_strndup(pprof->query->pool, text, (size_t)(value - text));

	if (!same_text(key, "comm") && !same_text(key, "pid") && !same_text(key, "tid"))
		add_label(pprof, key, LABEL_TEXT, string_id(pprof, value + 1));
}

static void add_sample(struct pprof *pprof, const struct run *run,
		       const struct pprof_sample *sample)
{
	const struct trie_node *nodes = run->stacks->nodes.items;
	const struct task *task = &run->index->tasks.items[sample->task];
	bool is_base = run->side + 1 < pprof->query->side_count;
	uint64_t period = query_whole_period(pprof->query, run->side, sample->weight.period);

	for (uint32_t node = sample->stack; node != TRIE_ROOT; node = nodes[node].parent)
		protobuf_varint(&pprof->part,
				pprof_tables_location(pprof->tables, run, nodes[node].label));
	protobuf_nest(&pprof->sample, SAMPLE_LOCATIONS, &pprof->part);
	if (pprof->has_counts)
		protobuf_varint(&pprof->part,
				is_base ? -sample->weight.samples : sample->weight.samples);
	protobuf_varint(&pprof->part, is_base ? -period : period);
	protobuf_nest(&pprof->sample, SAMPLE_VALUES, &pprof->part);
	if (is_base)
		add_label(pprof, PPROF_BASE_LABEL, LABEL_TEXT, string_id(pprof, "true"));
	add_label(pprof, "comm", LABEL_TEXT, string_id(pprof, task->comm));
	add_label(pprof, "pid", LABEL_NUMBER, (uint64_t)(int64_t)task->pid);
	add_label(pprof, "tid", LABEL_NUMBER, (uint64_t)(int64_t)task->tid);
	for (const char *const *label = task->labels; label && *label; label++)
		add_imported_label(pprof, *label);
	protobuf_nest(&pprof->profile, PROFILE_SAMPLE, &pprof->sample);
	if (pprof->profile.count >= PIECE_BYTES)
		gzip_take(pprof->gzip, &pprof->profile, false);
}

static void add_run(struct pprof *pprof, const struct run *run)
{
	SCRATCH_POOL(scratch, pprof->query->pool);
	VEC(struct pprof_sample) samples = {0};
	struct idmap by_key = {.pool = scratch};

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		job_poll_at(group);
		if (!run_shows_group(pprof->query, run, group))
			continue;
		struct pprof_sample key = {.stack = run_stack(run, group),
					   .task = run->samples->groups.items[group].task};
		uint32_t id = idmap_get_or_put(&by_key, pack_ids(key.stack, key.task),
					       (uint32_t)samples.count);

		if (id >= samples.count)
			vec_push(scratch, &samples, key);
		weight_add(&samples.items[id].weight, run->weights[group]);
	}
	vec_each (sample, &samples)
		add_sample(pprof, run, sample);
}

static void add_value_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	protobuf_number(&pprof->part, VALUE_TYPE_NAME, string_id(pprof, name));
	protobuf_number(&pprof->part, VALUE_TYPE_UNIT, string_id(pprof, unit));
	protobuf_nest(&pprof->profile, field, &pprof->part);
}

static void add_heading(struct pprof *pprof, enum stack_value shown)
{
	const struct run *run = &pprof->query->runs[pprof->query->run_count - 1];
	/* Stores of profiles know time on the processor by these two words. */
	const char *name = event_is_cpu_time(run->event) ? "cpu" : run->event->name;
	static const char *const units[] = {[UNIT_EVENTS] = "count",
					    [UNIT_NANOSECONDS] = "nanoseconds",
					    [UNIT_BYTES] = "bytes"};
	const char *unit = units[event_unit(run->event)];
	struct buffer *profile = &pprof->profile;

	pprof->has_counts = query_counts_samples(pprof->query) && !same_text(name, "samples");
	if (pprof->has_counts)
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	add_value_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	if (pprof->has_counts)
		protobuf_number(profile, PROFILE_PERIOD,
				run->samples->period / GREATER(run->samples->count, 1));
	protobuf_number(
		profile, PROFILE_DEFAULT_SAMPLE_TYPE,
		string_id(pprof, shown == VALUE_PERIOD || !pprof->has_counts ? name : "samples"));
	protobuf_number(profile, PROFILE_TIME, (uint64_t)run->profile->started_ns);
	if (run->index->last_time > run->index->first_time)
		protobuf_number(profile, PROFILE_DURATION,
				run->index->last_time - run->index->first_time);
}

void pprof_write(struct query *query, enum stack_value shown, struct buffer *out)
{
	struct pprof pprof = {.query = query,
			      .gzip = gzip_create(out),
			      .profile.pool = query->pool,
			      .sample.pool = query->pool,
			      .part.pool = query->pool};

	pprof.tables = pprof_tables_create(query, &pprof.profile);
	add_heading(&pprof, shown);
	for (uint32_t run = 0; run < query->run_count; run++)
		add_run(&pprof, &query->runs[run]);
	vec_each (warning, &query->warnings->list)
		protobuf_number(&pprof.profile, PROFILE_COMMENT,
				string_id(&pprof, pool_printf(query->pool, "warning: %s [%s]",
							      warning->message, warning->code)));
	pprof_tables_finish(pprof.tables);
	gzip_take(pprof.gzip, &pprof.profile, true);
}
