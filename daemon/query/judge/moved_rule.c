#include "query/judge/moved_rule.h"

#include <math.h>

/* Code with less than this part of another side's cost has only stray samples. */
#define STRAY_PART 0.05
/* With less than this part of a growth offset, the two changes are taken as unrelated. */
#define LEAST_PART_OFFSET 0.5

bool moved_is_absent(double cost, double other_cost)
{
	return cost < STRAY_PART * other_cost;
}

double moved_amount(double change, double related_change)
{
	return change * related_change < 0
		       ? copysign(fmin(fabs(change), fabs(related_change)), change)
		       : 0;
}

bool moved_is_most_of(double moved, double growth)
{
	return moved > LEAST_PART_OFFSET * growth;
}

bool moved_accounts_for(double moved, struct estimate growth)
{
	return moved_is_most_of(moved, growth.change) && growth.change - moved < growth.margin;
}

struct estimate moved_rest(double moved, struct estimate growth)
{
	if (moved <= 0 || growth.change <= 0)
		return growth;
	double rest = growth.change - moved, widening = hypot(1, moved / growth.change);

	return (struct estimate){rest, growth.margin * widening, growth.error * widening,
				 rest + (growth.ceiling - growth.change) * widening,
				 growth.significant && !moved_accounts_for(moved, growth)};
}
