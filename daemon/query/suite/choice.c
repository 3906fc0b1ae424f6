#include "query/suite/choice.h"

#include "base/buffer.h"

enum {
	MOST_NAMES_LISTED = 12
};

bool benchmark_choice_is_open(const struct query_request *request)
{
	vec_each (side, &request->sides)
		if (side->selection.benchmark || side->selection.time || side->selection.work > 0)
			return false;
	return !request->per_second;
}

struct query_request *benchmark_select(struct pool *pool, const struct query_request *request,
				       const char *name)
{
	struct query_request *copy = query_request_copy(pool, request);

	vec_each (side, &copy->sides)
		side->selection.benchmark = name;
	return copy;
}

/* Go adds the number of CPUs to a name, as in BenchmarkParse-8, and users leave that out. */
static const char *full_name(const text_vec *names, const char *given)
{
	const char *found = given;
	size_t count = 0;

	vec_each (name, names) {
		if (strcmp(*name, given) == 0)
			return given;
		const char *rest = starts_with(*name, given) ? *name + strlen(given) : "";

		if (*rest == '-' && !rest[1 + strspn(rest + 1, "0123456789")] && !count++)
			found = *name;
	}
	return count == 1 ? found : given;
}

static struct error *not_found(struct pool *pool, const struct side_request *side)
{
	struct query_request alone = {.sides = {pool_copy(pool, side, sizeof(*side)), 1, 1}};
	text_vec names = figures_names(pool, &alone);
	struct buffer list = {.pool = pool};

	if (!names.count)
		return error_new(ERROR_INVALID_PARAMS,
				 "%s has no benchmarks; 'perfq compare' records them",
				 side->paths.items[0]);
	for (size_t i = 0; i < LESSER(names.count, MOST_NAMES_LISTED); i++)
		buffer_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
	if (names.count > MOST_NAMES_LISTED)
		buffer_printf(&list, " and %zu more", names.count - MOST_NAMES_LISTED);
	return error_new(ERROR_INVALID_PARAMS, "%s has no benchmark `%s`; it has %s",
			 side->paths.items[0], side->selection.benchmark, buffer_text(&list));
}

static struct error *keep_runs_with_benchmark(struct pool *pool, struct side_request *side)
{
	struct side_request kept = {
		.profiles = pool_new_array(pool, struct profile *, side->paths.count),
		.selection = side->selection};

	for (size_t run = 0; run < side->paths.count; run++) {
		SCRATCH_POOL(scratch, pool);

		if (!figures_of(scratch, side->profiles[run], side->selection.benchmark).count)
			continue;
		kept.profiles[kept.paths.count] = side->profiles[run];
		vec_push(pool, &kept.paths, side->paths.items[run]);
	}
	if (!kept.paths.count)
		return not_found(pool, side);
	*side = kept;
	return NULL;
}

struct error *benchmark_choose_runs(struct query *query)
{
	bool is_selected = false;

	vec_each (side, &query->request->sides)
		is_selected |= side->selection.benchmark != NULL;
	if (!is_selected)
		return NULL;
	struct query_request *request = query_request_copy(query->pool, query->request);

	query->request = request;
	vec_each (side, &request->sides) {
		struct selection *selection = &side->selection;

		if (!selection->benchmark)
			return error_new(ERROR_INVALID_PARAMS,
					 "only one side has a benchmark; give --benchmark, or both "
					 "--old-benchmark and --new-benchmark");
		if (selection->time || selection->work > 0 || request->per_second)
			return error_new(
				ERROR_INVALID_PARAMS,
				"a benchmark has its own time and its own unit of work, so "
				"it takes no --time, --work or --per-second");
		if (!figures_count_runs(query->pool, side, selection->benchmark)) {
			text_vec names = figures_names(query->pool, request);

			selection->benchmark = full_name(&names, selection->benchmark);
		}
		TRY(keep_runs_with_benchmark(query->pool, side));
	}
	return NULL;
}
