#include "query/judge/summary.h"

#include <math.h>

#include "base/path.h"
#include "query/compare.h"
#include "query/suite/benchmark.h"
#include "query/suite/suite.h"

/* A part of the old figure that is too small for a line of its own. */
#define NEGLIGIBLE_PART 0.03
/* Peak memory that grew by this part is told on the first line. */
#define NEWSWORTHY_MEMORY 0.1

/* One unit for amounts that stand together, in which the greatest has three digits. */
struct shown_unit {
	double divisor;
	int decimals;
	const char *suffix;
	bool is_count;
};

struct writer {
	const struct query *query;
	const struct verdict *verdict;
	struct pool *pool;
	struct shown_unit of_samples, of_elapsed;
	text_vec lines;
};

static struct shown_unit unit_for(enum event_unit kind, double largest)
{
	static const char *const times[] = {" ns", " us", " ms", " s", NULL};
	static const char *const counts[] = {"", " K", " M", " G", " T", " P", NULL};
	static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
	const char *const *suffix = kind == UNIT_NANOSECONDS ? times
				    : kind == UNIT_BYTES     ? sizes
							     : counts;
	double divisor = 1;

	for (; suffix[1] && largest / divisor >= 1000; suffix++)
		divisor *= kind == UNIT_BYTES ? 1024 : 1000;
	largest /= divisor;
	return (struct shown_unit){divisor,
				   largest < 1	  ? 4
				   : largest < 10 ? 2
						  : largest < 100,
				   *suffix, kind != UNIT_NANOSECONDS && kind != UNIT_BYTES};
}

static enum event_unit unit_of_samples(const struct query *query)
{
	return benchmark_has_own_unit(query) ? UNIT_EVENTS : event_unit(query->runs->event);
}

static struct writer writer_for(const struct query *query, const struct verdict *verdict)
{
	enum event_unit kind = query_is_in_time(query) ? UNIT_NANOSECONDS : unit_of_samples(query);
	double largest = fmax(verdict->old, verdict->new);
	struct shown_unit decisive =
		unit_for(verdict->measure == MEASURE_ELAPSED ? UNIT_NANOSECONDS : kind, largest);
	struct writer writer = {query, verdict, query->pool, decisive, .of_elapsed = decisive};

	if (kind != UNIT_NANOSECONDS) {
		writer.of_samples =
			unit_for(kind, fmax(verdict->sampled[OLD], verdict->sampled[NEW]));
		writer.of_elapsed =
			unit_for(UNIT_NANOSECONDS,
				 fmax(measure_mean(query, 0, MEASURE_ELAPSED),
				      measure_mean(query, verdict->side, MEASURE_ELAPSED)));
	}
	return writer;
}

/*
 * An amount far below the greatest gets more decimals, so that it keeps two digits. Such a count
 * gets a unit of its own instead.
 */
static const char *amount(const struct writer *writer, struct shown_unit unit, double value)
{
	if (unit.is_count && unit.divisor > 1 && value < unit.divisor)
		unit = unit_for(UNIT_EVENTS, value);
	double scaled = value / unit.divisor;
	int decimals =
		unit.is_count && unit.divisor == 1 && value == round(value) ? 0 : unit.decimals;

	while (decimals < unit.decimals + 2 && scaled != round(scaled) &&
	       fabs(scaled) * pow(10, decimals) < 10)
		decimals++;
	return pool_printf(writer->pool, "%.*f%s", decimals, scaled, unit.suffix);
}

const char *summary_amount(const struct query *query, enum measure measure, double largest,
			   double value)
{
	enum event_unit kind = measure == MEASURE_MEMORY ? UNIT_BYTES
			       : measure == MEASURE_ELAPSED || query_is_in_time(query)
				       ? UNIT_NANOSECONDS
				       : unit_of_samples(query);

	return amount(&(struct writer){.query = query, .pool = query->pool},
		      unit_for(kind, largest), value);
}

static const char *signed_amount(const struct writer *writer, struct shown_unit unit, double change)
{
	return pool_printf(writer->pool, "%c%s", change < 0 ? '-' : '+',
			   amount(writer, unit, fabs(change)));
}

const char *summary_percent(struct pool *pool, double percent)
{
	return fabs(percent) < 0.05
		       ? "0.0%"
		       : pool_printf(pool, "%+.*f%%", fabs(percent) < 9.95 ? 1 : 0, percent);
}

static const char *share(const struct writer *writer, double percent)
{
	return pool_printf(writer->pool, "%.*f%%", percent < 9.95 ? 1 : 0, percent);
}

static const char *counted(const struct writer *writer, size_t count, const char *noun)
{
	return pool_printf(writer->pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *name_of_samples(const struct writer *writer)
{
	const struct query *query = writer->query;
	const struct event *event = query->runs->event;
	const char *benchmark = query->sides[writer->verdict->side].selection->benchmark;

	if (benchmark_sets_totals(query))
		return pool_printf(writer->pool, "for a unit of %s", benchmark);
	return pool_printf(writer->pool, "%s%s",
			   event_is_cpu_time(event) ? "CPU time" : event->name,
			   benchmark_is_of_kind(query, FIGURE_REQUEST)
				   ? pool_printf(writer->pool, " for a request of %s", benchmark)
			   : benchmark_is_of_kind(query, FIGURE_LOAD) ? " under the load"
			   : benchmark ? pool_printf(writer->pool, " for a unit of %s", benchmark)
			   : measure_of_samples(query) == MEASURE_WORK ? " for a unit of work"
			   : query->request->per_second		       ? " a second"
			   : query->is_by_share			       ? " by share"
								       : "");
}

static const char *name_of_elapsed(const struct writer *writer)
{
	const char *benchmark = writer->query->sides[writer->verdict->side].selection->benchmark;

	return benchmark ? pool_printf(writer->pool, "between requests of %s", benchmark)
			 : "elapsed";
}

/* "1.42 s -> 1.81 s elapsed (+27%)" */
static const char *both_values(const struct writer *writer, bool is_elapsed, double old, double new)
{
	struct shown_unit unit = is_elapsed ? writer->of_elapsed : writer->of_samples;

	return pool_printf(writer->pool, "%s -> %s %s (%s)", amount(writer, unit, old),
			   amount(writer, unit, new),
			   is_elapsed ? name_of_elapsed(writer) : name_of_samples(writer),
			   old > 0 ? summary_percent(writer->pool, 100 * (new / old - 1)) : "new");
}

static const char *runs_text(const struct writer *writer)
{
	uint32_t old = writer->query->sides[0].run_count;
	uint32_t new = writer->query->sides[writer->verdict->side].run_count;

	return old == new ? pool_printf(writer->pool, "%s a side", counted(writer, old, "run"))
			  : pool_printf(writer->pool, "%s against %u", counted(writer, old, "run"),
					new);
}

static bool is_slower_only_in_places(const struct verdict *verdict)
{
	return (verdict->measure != MEASURE_ELAPSED || verdict->outcome == OUTCOME_INCONCLUSIVE) &&
	       verdict->is_slower_in_places &&
	       (verdict->outcome != OUTCOME_SLOWER || verdict->change < verdict->growth / 2);
}

static const char *opening(const struct query *query, const struct verdict *verdict)
{
	static const char *const plain[] = {"Faster", "Same", "Inconclusive", "Slower"};
	static const char *const mixed[] = {
		"Faster overall, but slower in places", "Same overall, but slower in places",
		"Inconclusive overall, but slower in places", "Slower in places"};

	const char *words = (is_slower_only_in_places(verdict) ? mixed : plain)[verdict->outcome];

	return query->suite && query->suite->compared > 1
		       ? pool_printf(query->pool, "%s in %zu of %zu benchmarks", words,
				     suite_count(query->suite, verdict->outcome),
				     query->suite->compared)
		       : words;
}

static const char *outcome_sentence(const struct query *query, const struct verdict *verdict)
{
	if (!compare_has_one_unit(query, verdict->side))
		return "Inconclusive: one side measures time and the other counts events, so only "
		       "shares compare.";
	if (isnan(verdict->change))
		return "Inconclusive: there are no samples to compare.";
	struct writer writer = writer_for(query, verdict);
	const char *values = both_values(&writer, verdict->measure == MEASURE_ELAPSED, verdict->old,
					 verdict->new);

	if (verdict->outcome != OUTCOME_INCONCLUSIVE)
		return pool_printf(query->pool, "%s: %s%s, from %s.", opening(query, verdict),
				   values,
				   verdict->is_corrected ? " without the machine's noise" : "",
				   runs_text(&writer));
	if (verdict->doubt)
		return pool_printf(query->pool, "%s: %s, from %s, but %s.", opening(query, verdict),
				   values, runs_text(&writer), verdict->doubt);
	return pool_printf(query->pool, "%s: %s is within the noise of %s.",
			   opening(query, verdict), values, runs_text(&writer));
}

/* "1.4 MiB -> 20.8 MiB (+1386%)" */
static const char *memory_values(struct pool *pool, double old, double new)
{
	bool is_large = fmax(old, new) >= 0x1p30;
	const char *unit = is_large ? "GiB" : "MiB";
	double divisor = is_large ? 0x1p30 : 0x1p20;

	return pool_printf(pool, "%.*f %s -> %.*f %s (%s)", 1 + is_large, old / divisor, unit,
			   1 + is_large, new / divisor, unit,
			   summary_percent(pool, 100 * (new / old - 1)));
}

/* The first line must not say that all is well when memory grew this much. */
static bool memory_is_news(const struct verdict *verdict)
{
	return verdict->outcome != OUTCOME_SLOWER && is_growth(verdict->memory.estimate) &&
	       verdict->memory.estimate.change > NEWSWORTHY_MEMORY * verdict->memory.old;
}

const char *summary_first_line(const struct query *query, const struct verdict *verdict)
{
	const char *outcome = outcome_sentence(query, verdict);

	return memory_is_news(verdict)
		       ? pool_printf(query->pool, "%s Peak memory grew: %s.", outcome,
				     memory_values(query->pool, verdict->memory.old,
						   verdict->memory.new))
		       : outcome;
}

#define SAY(writer, ...) \
	vec_push((writer)->pool, &(writer)->lines, pool_printf((writer)->pool, __VA_ARGS__))

static void tell_of_places(struct writer *writer)
{
	const struct verdict *verdict = writer->verdict;

	SAY(writer, "%s grew by %s%s.", counted(writer, verdict->grew, "function"),
	    amount(writer, writer->of_samples, verdict->growth),
	    verdict->change >= verdict->growth / 2 ? ""
	    : verdict->change > 0		   ? ", and gains elsewhere offset most of that"
						   : ", and gains elsewhere offset that");
}

static void tell_of_elapsed(struct writer *writer)
{
	const struct verdict *verdict = writer->verdict;
	const struct elapsed_verdict *elapsed = &verdict->elapsed;
	struct shown_unit unit = writer->of_elapsed;
	double old = query_elapsed(writer->query, 0), new = old + elapsed->change;

	SAY(writer, "The samples show %s.",
	    both_values(writer, false, verdict->sampled[OLD], verdict->sampled[NEW]));
	if (is_slower_only_in_places(verdict))
		tell_of_places(writer);
	if (elapsed->is_known && fabs(elapsed->blocked) > NEGLIGIBLE_PART * verdict->old / 3)
		SAY(writer, "Of the change in elapsed time, %s is waiting, and %s is computing.",
		    signed_amount(writer, unit, elapsed->blocked),
		    signed_amount(writer, unit, elapsed->computing));
	if (elapsed->unsampled.significant)
		SAY(writer,
		    "CPU time does not account for the change in elapsed time. %s threads share "
		    "the work, or %s of it is in the kernel, which was not sampled.",
		    elapsed->unsampled.change > 0 ? "Fewer" : "More",
		    elapsed->unsampled.change > 0 ? "more" : "less");
	if (verdict->is_corrected ||
	    fmax(old / verdict->old, new / verdict->new) > 1 + NEGLIGIBLE_PART)
		SAY(writer,
		    "Including the time in which other programs had the CPU, it took %s -> %s.",
		    amount(writer, unit, old), amount(writer, unit, new));
}

static void tell_of_samples(struct writer *writer)
{
	const struct verdict *verdict = writer->verdict;
	double old = verdict->sampled[OLD], measured = verdict->sampled[NEW] - old;
	double old_elapsed = measure_mean(writer->query, 0, MEASURE_ELAPSED);
	double new_elapsed = measure_mean(writer->query, verdict->side, MEASURE_ELAPSED);
	bool has_changed = verdict->outcome == OUTCOME_SLOWER || verdict->outcome == OUTCOME_FASTER;

	if (verdict->is_corrected)
		SAY(writer, "As measured, with that noise, it is %s.",
		    both_values(writer, false, old, verdict->sampled[NEW]));
	else if (has_changed && fabs(measured - verdict->change) > NEGLIGIBLE_PART * old)
		SAY(writer, "Without the machine's noise, the change is %s.",
		    signed_amount(writer, writer->of_samples, verdict->change));
	if (has_changed && verdict->elapsed.is_judged && old > 0 && old_elapsed > 0 &&
	    fabs(new_elapsed / old_elapsed - 1 - measured / old) > fabs(measured / old) / 3)
		SAY(writer, "The whole run took %s.",
		    both_values(writer, true, old_elapsed, new_elapsed));
	if (is_slower_only_in_places(verdict))
		tell_of_places(writer);
	else if (verdict->outcome == OUTCOME_SAME)
		SAY(writer,
		    "These runs could have shown a %s slowdown in one function, or a %s slowdown "
		    "overall.",
		    share(writer, verdict->detectable),
		    share(writer, verdict->detectable_in_total));
	if (verdict->scaled_together && verdict->outcome != OUTCOME_SAME)
		SAY(writer,
		    "Most functions changed alike, by %.2fx, as when the machine's speed or the "
		    "amount of work changes.",
		    verdict->scale);
	if (verdict->moved)
		SAY(writer, "The growth of %s is cost that moved there from related code.",
		    counted(writer, verdict->moved, "function"));
}

static void tell_of_benchmark(struct writer *writer)
{
	const struct query *query = writer->query;

	if (benchmark_is_of_kind(query, FIGURE_REQUEST))
		SAY(writer, "The load had %.0f -> %.0f requests a second.",
		    NS_PER_SECOND / benchmark_mean_printed_cost(query, 0),
		    NS_PER_SECOND / benchmark_mean_printed_cost(query, writer->verdict->side));
	if (writer->verdict->measure == MEASURE_ELAPSED)
		SAY(writer, "The samples show %s, so the server waits more, or uses fewer threads.",
		    both_values(writer, false, writer->verdict->sampled[OLD],
				writer->verdict->sampled[NEW]));
	if (benchmark_is_mixed(query))
		SAY(writer,
		    "The samples of this benchmark cannot be told from the rest of the run, so "
		    "only its total counts.");
}

text_vec summary_details(const struct query *query, const struct verdict *verdict)
{
	struct writer writer = writer_for(query, verdict);

	/* A gate gives its own number, which depends on its limit. */
	if (verdict->runs_needed && !query->request->has_gate)
		SAY(&writer, "About %u runs a side would settle it.", verdict->runs_needed);
	if (verdict->unlike_work && !query->request->has_gate)
		SAY(&writer, "%s", verdict->unlike_work);
	if (query->runs->figures.count)
		tell_of_benchmark(&writer);
	else if (verdict->measure == MEASURE_ELAPSED)
		tell_of_elapsed(&writer);
	if (verdict->measure != MEASURE_ELAPSED && !isnan(verdict->change))
		tell_of_samples(&writer);
	if (!query_counts_samples(query))
		SAY(&writer, "The profiles do not count their samples, so there is no sampling "
			     "error to judge by. Only several runs a side show their noise.");
	for (uint32_t side = 0; side <= verdict->side; side += verdict->side)
		vec_each (odd, &query->sides[side].odd_runs)
			SAY(&writer,
			    "%s is left out: it took %.2g times as much as the median run.",
			    base_name(odd->path), odd->ratio);
	if (verdict->memory.estimate.significant && !memory_is_news(verdict))
		SAY(&writer, "Peak memory %s: %s.",
		    verdict->memory.estimate.change > 0 ? "grew" : "fell",
		    memory_values(query->pool, verdict->memory.old, verdict->memory.new));
	if (verdict->memory.hidden.name)
		SAY(&writer, "The memory of `%s`, which is not the largest process, grew: %s.",
		    verdict->memory.hidden.name,
		    memory_values(query->pool, verdict->memory.hidden.old,
				  verdict->memory.hidden.new));
	if (verdict->same_build)
		SAY(&writer, "Both sides ran the same binaries.");
	return writer.lines;
}
