#include "query/explain/attributor.h"

#include <math.h>

#include "query/judge/moved_rule.h"

struct region attributor_region(const struct attributor *attributor, uint32_t suspect,
				uint32_t charge)
{
	struct region region = {0};

	vec_each (member, attributor_members(attributor, suspect)) {
		const struct stack_class *class = attributor_class(attributor, member);

		if (class->charge != charge)
			continue;
		region.costs[LINE_OLD] += class->costs[LINE_OLD];
		region.costs[LINE_NEW] += class->costs[LINE_NEW];
		region.depth += member->depth * (class->costs[LINE_OLD] + class->costs[LINE_NEW]);
	}
	return region;
}

bool attributor_changed_alike(const double costs[2], const double model[2])
{
	enum line_side dear = model[LINE_NEW] > model[LINE_OLD] ? LINE_NEW : LINE_OLD;
	double change = costs[dear] - costs[!dear], whole = model[dear] - model[!dear];

	return change > NOTABLE_PART * whole &&
	       change / costs[dear] >= CONTAINED * whole / model[dear];
}

struct settlement attributor_settle(struct attributor *attributor, const id_vec *classes,
				    bool uses_room)
{
	const struct stack_class *all = attributor->result->classes.list.items;
	double sum = 0, excess = 0, variance = 0;

	vec_each (id, classes)
		attributor->changes[all[*id].victim] +=
			all[*id].costs[LINE_NEW] - all[*id].costs[LINE_OLD];
	vec_each (id, classes) {
		double *change = &attributor->changes[all[*id].victim];
		double *room = &attributor->room[*change > 0][all[*id].victim];
		double size = fabs(*change),
		       error = fmin(attributor->errors[all[*id].victim], size);
		/* Noise that went the other way counts too, or the sum would be of one side of it.
		 */
		double counted = size - moved_amount(size + error, *room - size),
		       sign = copysign(1, *change);

		sum += sign * counted;
		excess += sign * (size - counted);
		variance += counted < size ? pow(error, 2) : 0;
		*room -= uses_room ? counted : 0;
		*change = 0;
	}
	/* The limits are noisy too, and so some of the excess is allowed. */
	return (struct settlement){sum + copysign(fmin(fabs(excess), sqrt(variance)), excess),
				   sqrt(variance)};
}

void attributor_add_free_classes(struct pool *pool, const struct attributor *attributor,
				 uint32_t suspect, id_vec *classes)
{
	vec_each (member, attributor_members(attributor, suspect))
		if (attributor_class(attributor, member)->charge == NO_ID)
			vec_push(pool, classes, member->class);
}

uint32_t attributor_charge_of(const struct attributor *attributor, uint32_t suspect)
{
	const struct suspect *all = attributor->suspects->list.items;

	for (uint32_t id = 0; id < attributor->result->charges.count; id++)
		if (all[attributor->result->charges.items[id].suspect].difference ==
		    all[suspect].difference)
			return id;
	return NO_ID;
}

static void measure_room(struct attributor *attributor)
{
	const struct table *table = attributor->functions->table;
	double *changes = pool_new_array(attributor->query->pool, double,
					 attributor->query->pairs.functions.count);

	vec_each (class, &attributor->result->classes.list)
		changes[class->victim] += class->costs[LINE_NEW] - class->costs[LINE_OLD];
	for (size_t row = 0; row < table->rows.count; row++) {
		uint32_t function = table_row_function(table, row);

		if (function == NO_ID)
			continue;
		attributor->errors[function] =
			judge_row(&attributor->functions->family, 1, table_self_weights(table, row))
				.error;
		attributor->room[false][function] = -changes[function];
		attributor->room[true][function] = changes[function];
	}
}

struct attributor attributor_create(const struct suspects *suspects,
				    const struct judged_table *functions,
				    const struct verdict *verdict, struct attribution *result)
{
	const struct query *query = suspects->edits->query;
	struct pool *pool = query->pool;
	size_t count = query->pairs.functions.count;
	struct attributor attributor = {
		suspects,
		query,
		functions,
		verdict,
		result,
		.least = LEAST_CHARGE * judge_base(query),
		.room = {pool_new_array(pool, double, count), pool_new_array(pool, double, count)},
		.changes = pool_new_array(pool, double, count),
		.errors = pool_new_array(pool, double, count)};

	measure_room(&attributor);
	return attributor;
}
