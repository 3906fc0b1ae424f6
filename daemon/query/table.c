#include "query/table.h"

#include "base/job.h"
#include "query/context.h"

#define HIDDEN (NO_ID - 1)

struct builder {
	struct table *table;
	struct query *query;
	struct pool *scratch;
	struct interner tasks, codes, function_names;
	id_vec function_of_name;
	uint32_t *code_of_function;
	struct idmap row_ids;
	id_vec function_of_code, code_of_row;
	id_vec last_row;   /* by code: most tables have one row for each */
	id_vec last_group; /* by row: the group that was last credited, so that recursion counts
			      once */
	uint32_t groups_done;

	const struct run *run;
	uint32_t *code_of_step, *task_of_task;
};

/* perf's rule for the key `symbol` alone: one name is one row, in whatever binary. */
static uint32_t first_of_its_name(struct builder *builder, uint32_t function)
{
	const char *name = pairs_last_function(builder->query, function)->entry->name;
	uint32_t id = interner_add_text(&builder->function_names, name ? name : "");

	if (id == builder->function_of_name.count)
		vec_push(builder->scratch, &builder->function_of_name, function);
	return builder->function_of_name.items[id];
}

static uint32_t intern_code(struct builder *builder, const struct step *step)
{
	const struct pairs *pairs = &builder->query->pairs;
	const struct function_pair *function = &pairs->functions.items[step->function];
	unsigned keys = builder->table->keys;
	struct code_key code = {NO_ID, NO_ID, NO_ID, NO_ID};
	bool has_line = step->line != NO_ID;

	if (function->hidden)
		return HIDDEN;
	if (keys & KEY_DSO || (keys & KEY_SRCFILE && !has_line))
		code.binary = function->binary;
	if (keys & KEY_SYMBOL || (keys & KEY_SRCLINE && !has_line))
		code.function = table_merges_names(builder->table)
					? first_of_its_name(builder, step->function)
					: step->function;
	if (keys & (KEY_SRCFILE | KEY_SRCLINE) && has_line)
		code.file = pairs->lines.items[step->line].file;
	if (keys & KEY_SRCLINE)
		code.line = step->line;

	uint32_t id = interner_add(&builder->codes, &code, sizeof(code));

	if (id == builder->last_row.count) {
		vec_push(builder->scratch, &builder->last_row, NO_ID);
		vec_push(builder->scratch, &builder->function_of_code, step->function);
	} else if (builder->function_of_code.items[id] != step->function) {
		builder->function_of_code.items[id] = NO_ID;
	}
	return id;
}

static inline uint32_t code_of(struct builder *builder, const struct step *step)
{
	/* Without lines, a function's steps all have one code. */
	uint32_t *code = step->line == NO_ID ? &builder->code_of_function[step->function]
					     : &builder->code_of_step[step - builder->run->steps];

	if (*code == NO_ID)
		*code = intern_code(builder, step);
	return *code;
}

static const char *paired_comm(const struct builder *builder, const char *comm)
{
	return pairs_comm_on(builder->query, builder->run->side, comm,
			     builder->query->side_count - 1);
}

static uint32_t intern_task(struct builder *builder, const struct group *group)
{
	const struct task *task = &builder->run->index->tasks.items[group->task];
	unsigned keys = builder->table->keys;
	uint32_t *known = &builder->task_of_task[group->task];

	if (*known == NO_ID) {
		struct task_key key = {keys & KEY_COMM
					       ? interner_add_text(&builder->table->comms,
								   paired_comm(builder, task->comm))
					       : NO_ID,
				       keys & KEY_PID ? (uint32_t)task->pid : NO_ID,
				       keys & KEY_TID ? (uint32_t)task->tid : NO_ID, NO_ID};

		*known = interner_add(&builder->tasks, &key, sizeof(key));
	}
	if (!(keys & KEY_CPU))
		return *known;
	struct task_key key = *(const struct task_key *)interner_get(&builder->tasks, *known);

	key.cpu = group->cpu;
	return interner_add(&builder->tasks, &key, sizeof(key));
}

static void add_row(struct builder *builder, uint32_t task, uint32_t code)
{
	struct table *table = builder->table;
	struct pool *pool = builder->query->pool;

	vec_push(pool, &table->rows,
		 (struct row){interner_get(&builder->tasks, task),
			      interner_get(&builder->codes, code)});
	vec_push(builder->scratch, &builder->last_group, NO_ID);
	vec_push(builder->scratch, &builder->code_of_row, code);
	for (uint32_t run = 0; run < builder->query->run_count; run++) {
		vec_push(pool, &table->self, (struct weight){0});
		if (table->children)
			vec_push(pool, &table->inclusive, (struct weight){0});
	}
}

static inline size_t row_of(struct builder *builder, uint32_t task, uint32_t code)
{
	const struct table *table = builder->table;
	assert(code < builder->last_row.count);
	uint32_t *last = &builder->last_row.items[code];

	if (*last != NO_ID && table->rows.items[*last].task == interner_get(&builder->tasks, task))
		return *last;
	*last = idmap_get_or_put(&builder->row_ids, pack_ids(task, code),
				 (uint32_t)table->rows.count);
	if (*last == table->rows.count)
		add_row(builder, task, code);
	return *last;
}

static inline size_t cell_of(const struct builder *builder, size_t row)
{
	return row * builder->query->run_count + (size_t)(builder->run - builder->query->runs);
}

static void credit_self(struct builder *builder, uint32_t task, const struct step *step,
			struct weight weight)
{
	uint32_t code = code_of(builder, step);

	if (code == HIDDEN)
		return;
	size_t row = row_of(builder, task, code);

	weight_add(&builder->table->self.items[cell_of(builder, row)], weight);
}

static void credit_stack(struct builder *builder, uint32_t task, uint32_t leaf,
			 struct weight weight)
{
	const struct run *run = builder->run;
	uint32_t group = builder->groups_done++;

	for (uint32_t node = leaf; node != TRIE_ROOT;
	     node = run->stacks->nodes.items[node].parent) {
		struct context_walk walk = context_walk_node(builder->query, run, node);

		while (context_walk_next(&walk)) {
			uint32_t code = walk.inside ? code_of(builder, walk.step) : HIDDEN;

			if (code == HIDDEN)
				continue;
			size_t row = row_of(builder, task, code);

			if (builder->last_group.items[row] != group)
				weight_add(&builder->table->inclusive.items[cell_of(builder, row)],
					   weight);
			builder->last_group.items[row] = group;
		}
		if (node == leaf && walk.inside)
			credit_self(builder, task, walk.last, weight);
	}
}

/* In the usual table a function has one row, so its groups are summed before that is looked up. */
static void add_run_by_function(struct pool *scratch, struct builder *builder)
{
	const struct run *run = builder->run;
	const struct group *groups = run->samples->groups.items;
	struct weight *sums =
		pool_new_array(scratch, struct weight, builder->query->pairs.functions.count);
	id_vec first_groups = {0};

	for (uint32_t i = 0; i < run->samples->groups.count; i++) {
		job_poll_at(i);
		if (!run->weights[i].samples)
			continue;
		struct weight *sum = &sums[run_steps(run, groups[i].leaf).last->function];

		if (!sum->samples)
			vec_push(scratch, &first_groups, i);
		weight_add(sum, run->weights[i]);
	}
	vec_each (i, &first_groups) {
		struct step step = {run_steps(run, groups[*i].leaf).last->function, NO_ID, true};

		credit_self(builder, intern_task(builder, &groups[*i]), &step, sums[step.function]);
	}
}

static void add_run(struct builder *builder, const struct run *run)
{
	SCRATCH_POOL(scratch, builder->scratch);

	builder->run = run;
	builder->task_of_task = pool_ids(scratch, run->index->tasks.count);
	if (!builder->table->children &&
	    !(builder->table->keys & ~(unsigned)(KEY_DSO | KEY_SYMBOL))) {
		add_run_by_function(scratch, builder);
		return;
	}
	builder->code_of_step = pool_ids(scratch, run->first_step[run->index->frames.count]);
	for (size_t i = 0; i < run->samples->groups.count; i++) {
		const struct group *group = &run->samples->groups.items[i];

		if (i % 1024 == 0)
			job_poll();
		if (!run->weights[i].samples)
			continue;
		if (builder->table->children)
			credit_stack(builder, intern_task(builder, group), run_stack(run, i),
				     run->weights[i]);
		else
			credit_self(builder, intern_task(builder, group),
				    run_steps(run, group->leaf).last, run->weights[i]);
	}
}

struct table *table_build(struct query *query, unsigned keys, bool children)
{
	SCRATCH_POOL(scratch, query->pool);
	struct table *table = pool_new(query->pool, struct table);
	struct builder builder = {
		table,
		query,
		scratch,
		.tasks = interner_in(query->pool),
		.codes = interner_in(query->pool),
		.function_names = interner_in(scratch),
		.code_of_function = pool_ids(scratch, query->pairs.functions.count),
		.row_ids.pool = scratch,
	};

	*table = (struct table){query, keys, children, .comms = interner_in(query->pool)};
	for (uint32_t run = 0; run < query->run_count; run++)
		add_run(&builder, &query->runs[run]);
	vec_each (code, &builder.code_of_row)
		vec_push(query->pool, &table->functions, builder.function_of_code.items[*code]);
	return table;
}

enum reason table_row_reason(const struct table *table, size_t row)
{
	const struct pairs *pairs = &table->query->pairs;
	const struct code_key *code = table->rows.items[row].code;

	if (code->line != NO_ID)
		return pairs_line_reason(table->query, code->line);
	if (code->function != NO_ID && !table_merges_names(table))
		return pairs->functions.items[code->function].reason;
	return code->binary != NO_ID && pairs->binaries.items[code->binary].renamed ? REASON_BINARY
										    : REASON_NAME;
}
