/* Gives each step of each frame its site. */
#include "base/job.h"
#include "query/streams/flow.h"

struct site_finder {
	struct flow *flow;
	struct interner sites;
	/* By function pair, a bit for each side. */
	uint8_t *seen, *seen_with_lines;
};

static void note_lines(struct site_finder *finder, const struct run *run)
{
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++) {
		const struct step *outermost = run_steps(run, frame).first;

		finder->seen[outermost->function] |= (uint8_t)(1U << run->side);
		if (outermost->line != NO_ID)
			finder->seen_with_lines[outermost->function] |= (uint8_t)(1U << run->side);
	}
}

static struct flow_site site_by_offset(const struct run *run, uint32_t frame)
{
	struct code_point point = run_code_point(run, frame);
	struct flow_site site = {run_steps(run, frame).first->function, NO_ID,
				 run->index->frames.items[frame].offset, false};

	if (point.symbol != NO_ID) {
		const struct symbol *symbol = binary_symbol(point.binary, point.symbol);

		site.offset = point.address - symbol->start;
		site.in_cold_part = strstr(symbol->linkage_name, ".cold") != NULL;
	}
	return site;
}

/* Lines serve only if every side that has the function has them. */
static struct flow_site site_of(const struct site_finder *finder, const struct run *run,
				uint32_t frame, const struct step *step)
{
	const struct step *outermost = run_steps(run, frame).first;

	while (step > outermost && step->line == NO_ID)
		step--;
	if (step->line == NO_ID ||
	    finder->seen[outermost->function] != finder->seen_with_lines[outermost->function])
		return site_by_offset(run, frame);
	return (struct flow_site){step->function, step->line, 0, false};
}

static void intern_sites(struct site_finder *finder, struct flow_run *own)
{
	const struct run *run = own->run;

	own->step_sites =
		pool_ids(finder->flow->query->pool, run->first_step[run->index->frames.count]);
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++) {
		job_poll_at(frame);
		for (uint32_t i = run->first_step[frame]; i < run->first_step[frame + 1]; i++) {
			struct flow_site site = site_of(finder, run, frame, &run->steps[i]);

			own->step_sites[i] = interner_add(&finder->sites, &site, sizeof(site));
		}
	}
}

struct ranked_site {
	const char *name;
	uint64_t number;
	struct flow_site site;
	uint32_t id;
};

static struct ranked_site ranked(const struct query *query, const struct flow_site *site,
				 uint32_t id)
{
	uint64_t number = site->offset;

	if (site->line != NO_ID) {
		const uint32_t *sides = query->pairs.lines.items[site->line].sides;

		number = sides[0] != NO_ID ? sides[0] : sides[query->side_count - 1];
	}
	return (struct ranked_site){pairs_last_function(query, site->function)->entry->name, number,
				    *site, id};
}

static int compare_sites(const void *left, const void *right)
{
	const struct ranked_site *a = left, *b = right;

	if (!same_text(a->name, b->name))
		return compare_text(a->name, b->name);
	return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->id, b->id);
}

/* Returns the new id of each. */
static const uint32_t *sort_sites(struct site_finder *finder, struct pool *scratch)
{
	struct flow *flow = finder->flow;
	uint32_t *new_ids = pool_ids(scratch, finder->sites.keys.count);
	VEC(struct ranked_site) order = {0};

	for (uint32_t id = 0; id < finder->sites.keys.count; id++)
		vec_push(scratch, &order,
			 ranked(flow->query, interner_get(&finder->sites, id), id));
	vec_sort(&order, compare_sites);
	vec_each (next, &order) {
		new_ids[next->id] = (uint32_t)flow->sites.count;
		vec_push(flow->query->pool, &flow->sites, next->site);
	}
	return new_ids;
}

static void renumber(struct flow_run *own, const uint32_t *new_ids)
{
	const struct run *run = own->run;

	for (uint32_t i = 0; i < run->first_step[run->index->frames.count]; i++)
		own->step_sites[i] = new_ids[own->step_sites[i]];
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++)
		own->spots[frame].site = own->step_sites[run->first_step[frame + 1] - 1];
}

void flow_find_sites(struct flow *flow)
{
	const struct query *query = flow->query;
	SCRATCH_POOL(scratch, query->pool);
	struct site_finder finder = {
		flow, interner_in(scratch),
		pool_new_array(scratch, uint8_t, query->pairs.functions.count),
		pool_new_array(scratch, uint8_t, query->pairs.functions.count)};

	for (uint32_t i = 0; i < query->run_count; i++)
		note_lines(&finder, &query->runs[i]);
	for (uint32_t i = 0; i < query->run_count; i++)
		intern_sites(&finder, &flow->runs[i]);

	const uint32_t *new_ids = sort_sites(&finder, scratch);

	for (uint32_t i = 0; i < query->run_count; i++)
		renumber(&flow->runs[i], new_ids);
}
