/* What a run said of its own speed: for each benchmark, the cost of a unit, and when it ran. */
#pragma once

#include "client/compare/workload/transcript.h"
#include "proto/figures.h"

struct harness;

struct result {
	const char *name;  /* as the harness prints it */
	const char *scope; /* its package or file, which tells namesakes apart; or NULL */
	enum figure_kind kind;
	double cost; /* of one unit; in nanoseconds, unless it is a FIGURE_COUNT */
	/* It was measured between these times. They are equal if the output does not show when. */
	uint64_t first, last;
	const struct harness *harness;
	const char *title; /* under which users and the daemon know it */
};

struct failed_benchmark {
	const char *name, *message;
};

struct results {
	struct result *items;
	size_t count;
	struct failed_benchmark *failed;
	size_t failed_count;
	const char *fault; /* the line in which a load reports errors, or NULL */
};

/*
 * Adds a result that was measured just before the time `result.last`: for `duration` nanoseconds
 * if the harness says so, and otherwise since `result.first`. One without a cost is left out.
 */
void results_add(struct results *results, struct result result, double duration);
void results_add_failure(struct results *results, const char *name, const char *message);
/* A title is the name, with the scope if this run or a `known` one had a namesake. */
void results_give_titles(struct results *results, const struct results *known);
bool results_have(const struct results *results, const char *title);
/* The text of the note NOTE_FIGURES. */
const char *results_note(const struct results *results);

/* Reads 1,234.5 and 1,5 as they are meant. 0 if the text does not begin with a number. */
double printed_number(const char *text);
/* The nanoseconds in the unit of time that the text begins with, after spaces; 0 if it has none. */
double printed_time_unit(const char *text);
