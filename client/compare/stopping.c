#include "client/compare/stopping.h"

/* Even, so that each side has gone first equally often. */
#define FIRST_LOOK 4

/* Looks come at doubling numbers of runs. One that would come just before the last is left out. */
unsigned stopping_next_look(struct stopping_rule rule, unsigned runs)
{
	unsigned next = GREATER(2 * runs, FIRST_LOOK);

	if (runs >= rule.most_runs)
		return runs < rule.most_if_undecided ? rule.most_if_undecided : 0;
	return next + next / 2 > rule.most_runs ? rule.most_runs : next;
}

unsigned stopping_count_looks(struct stopping_rule rule)
{
	unsigned looks = 0;

	for (unsigned runs = 0; (runs = stopping_next_look(rule, runs));)
		looks++;
	return looks;
}

/* Under a gate, it is the gate's answer that must be sure. */
bool stopping_wants_more(struct stopping_rule rule, unsigned runs, const cJSON *result)
{
	const cJSON *gate = json_get(result, "gate"), *verdict = json_get(result, "verdict");
	bool is_undecided = same_text(json_text(gate, "outcome", ""), "undecided");
	bool is_in_doubt =
		gate ? is_undecided : same_text(json_text(verdict, "outcome", ""), "inconclusive");

	if (!stopping_next_look(rule, runs))
		return false;
	if (json_flag(gate, "could_be_luck"))
		return true;
	if (runs >= rule.most_runs && !is_undecided)
		return false;
	/* `runs_needed` is missing where more runs would not help. They do outweigh an odd one. */
	return json_has(gate ? gate : verdict, "runs_needed") ||
	       (is_in_doubt && json_has(json_item(result, "sides", 1), "odd_runs"));
}
