#include "server/methods/query_reply.h"

#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "query/compare.h"
#include "query/suite/benchmark.h"
#include "query/table_lines.h"

/* A generated file can have all its text in one line. */
enum {
	LONGEST_TEXT = 4096
};

void reply_period(struct json_writer *json, const char *key, const struct query *query,
		  uint32_t side, struct weight sum)
{
	if (query->sides[side].work == 1 && query->sides[side].run_count == 1)
		json_uint(json, key, sum.period);
	else
		json_real(json, key, query_mean_period(query, side, sum));
}

void reply_figures(struct json_writer *json, const struct query *query, uint32_t side,
		   const struct weight *weights)
{
	struct weight sum = query_sum(query, side, weights);

	json_uint(json, "samples", sum.samples);
	reply_period(json, "period", query, side, sum);
	json_real(json, "share", query_share(query, side, sum));
}

void reply_change(struct json_writer *json, const char *key, const struct query *query,
		  uint32_t side, const struct weight *weights)
{
	json_real(json, key,
		  compare_has_one_unit(query, side) ? compare_change(query, side, weights) : NAN);
}

static void reply_estimate(struct json_writer *json, const struct family *family, uint32_t side,
			   const struct weight *weights, struct estimate estimate)
{
	json_bool(json, "significant", estimate.significant);
	if (!compare_has_one_unit(family->query, side)) {
		json_null(json, "interval");
		return;
	}
	struct interval interval = judge_interval(family, side, weights, estimate);

	json_array(json, "interval");
	json_real(json, NULL, interval.low);
	json_real(json, NULL, interval.high);
	json_end_array(json);
	json_real(json, "judged_change", estimate.change);
	json_real(json, "margin", estimate.margin);
}

void reply_comparison(struct json_writer *json, const struct query *query, uint32_t side,
		      const struct weight *weights, const struct family *family)
{
	if (side == 0)
		return;
	json_real(json, "delta", compare_delta(query, side, weights));
	reply_change(json, "change", query, side, weights);
	json_real(json, "ratio", compare_ratio(query, side, weights));
	if (family)
		reply_estimate(json, family, side, weights, judge_row(family, side, weights));
}

static void reply_change_of_total(struct json_writer *json, const struct query *query,
				  uint32_t side, const struct family *family)
{
	const struct weight *totals = query_totals(query);

	reply_change(json, "change", query, side, totals);
	json_real(json, "ratio", compare_ratio(query, side, totals));
	if (family)
		reply_estimate(json, family, side, totals, judge_total(family, side, totals));
}

void reply_match(struct json_writer *json, const struct query *query, enum reason reason,
		 const struct weight *weights)
{
	json_string(json, "match",
		    compare_sides_present(query, weights) > 1 ? reason_name(reason) : NULL);
}

void reply_noise_basis(struct json_writer *json, const struct query *query)
{
	if (query->side_count > 1)
		json_string(json, "noise", judge_has_runs(query) ? "runs" : "sampling");
}

static void reply_side(struct json_writer *json, const struct query *query, uint32_t id,
		       const struct totals_extra *extra)
{
	const struct side *side = &query->sides[id];
	struct weight total = query_total(query, id);
	uint64_t lost = 0;

	json_object(json, NULL);
	json_array(json, "files");
	for (uint32_t run = 0; run < side->run_count; run++) {
		json_string(json, NULL, side->runs[run].path);
		lost += profile_lost(side->runs[run].profile);
	}
	json_end_array(json);
	if (side->odd_runs.count) {
		json_array(json, "odd_runs");
		vec_each (odd, &side->odd_runs)
			json_string(json, NULL, odd->path);
		json_end_array(json);
	}
	json_string(json, "event", side->runs->event->name);
	json_string(json, "unit",
		    benchmark_has_own_unit(query) ? "events" : event_unit_name(side->runs->event));
	json_uint(json, "samples", total.samples);
	reply_period(json, "period", query, id, total);
	if (!query_counts_samples(query))
		json_bool(json, "samples_unknown", true);
	json_uint(json, "lost", lost);
	if (source_origin_revision(query->pairs.origins[id]))
		json_string(json, "revision", source_origin_revision(query->pairs.origins[id]));
	json_real(json, "elapsed", query_elapsed(query, id));
	if (side->selection->benchmark)
		json_string(json, "benchmark", side->selection->benchmark);
	if (side->selection->work > 0 || side->selection->benchmark || query->request->per_second ||
	    query->is_by_share) {
		json_string(json, "per",
			    query->request->per_second ? "second"
			    : query->is_by_share       ? "share"
						       : "work");
		json_real(json, "work", side->work);
	}
	if (side->runs->twins.count) {
		json_array(json, "joined_events");
		vec_each (twin, &side->runs->twins)
			json_string(json, NULL, side->runs->profile->events.items[*twin].name);
		json_end_array(json);
	}
	if (id > 0)
		reply_change_of_total(json, query, id, extra ? extra->family : NULL);
	if (extra && extra->unpaired)
		json_real(json, "unpaired", extra->unpaired[id]);
	json_end_object(json);
}

uint64_t reply_snapshot(const struct query *query)
{
	uint64_t hash = 0;

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		hash = hash_bytes(&run->profile->recording->identity, sizeof(struct file_identity),
				  hash);
		for (const struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			hash = hash_text(dso->binding && dso->binding->binary
						 ? binary_path(dso->binding->binary)
						 : NULL,
					 hash);
	}
	return hash + query->pairs.functions.count + query->pairs.lines.count;
}

void reply_query(struct json_writer *json, const struct query *query,
		 const struct totals_extra *extra)
{
	json_array(json, "sides");
	for (uint32_t side = 0; side < query->side_count; side++)
		reply_side(json, query, side, extra);
	json_end_array(json);
	json_array(json, "other_events");
	vec_each (event, &query->other_events)
		json_string(json, NULL, *event);
	json_end_array(json);
	json_string(json, "snapshot",
		    pool_printf(query->pool, "%016" PRIx64, reply_snapshot(query)));
}

void reply_function(struct json_writer *json, struct query *query, uint32_t function, uint32_t side,
		    unsigned with)
{
	const struct function_member *last = pairs_last_function(query, function);
	const struct function_member *member =
		side == LAST_SIDE ? last : &query->pairs.functions.items[function].sides[side];

	if (!member->entry)
		return;
	const struct function *source = member->entry->function;

	json_string(json, "symbol", member->entry->name);
	if (source && pairs_name_is_shared(query, function))
		json_string(json, "signature",
			    same_text(source->signature, last->entry->function
								 ? last->entry->function->signature
								 : NULL)
				    ? pairs_label(query, function)
				    : source->signature);
	if (member->inlined)
		json_bool(json, "inlined", true);
	if (with & WITH_DSO)
		json_string(json, "dso", member->dso);
	if (with & WITH_DEFINITION && source && source->file) {
		uint32_t own_side =
			(uint32_t)(member - query->pairs.functions.items[function].sides);

		json_string(json, "file",
			    pairs_shown_path(query,
					     &(struct file_member){.file = source->file,
								   .binary = member->binary},
					     own_side));
		json_uint(json, "line", source->line);
	}
}

void reply_file(struct json_writer *json, const struct query *query, uint32_t file, uint32_t side)
{
	struct file_member *members = query->pairs.files.items[file].sides;

	if (side == LAST_SIDE)
		side = pairs_last_side_of_file(query, file);
	if (members[side].file)
		json_string(json, "file", pairs_shown_path(query, &members[side], side));
}

void reply_line(struct json_writer *json, const struct query *query, uint32_t line, uint32_t side)
{
	const struct line_pair *pair = &query->pairs.lines.items[line];

	if (side == LAST_SIDE)
		side = pairs_last_side_of_line(query, line);
	if (pair->sides[side] == NO_ID)
		return;
	reply_file(json, query, pair->file, side);
	json_uint(json, "line", pair->sides[side]);
}

void reply_line_status(struct json_writer *json, const struct query *query, uint32_t line)
{
	if (line_status_is_known(query, line))
		json_string(json, "status",
			    line_status_name(query->pairs.lines.items[line].status));
}

void reply_source_line(struct json_writer *json, const char *key, const struct source_text *text,
		       uint32_t number)
{
	if (!text || !number || number > text->line_count)
		return;
	struct source_line line = source_text_trimmed_line(text, number);

	json_bytes(json, key, line.bytes, LESSER(line.size, (size_t)LONGEST_TEXT));
}
