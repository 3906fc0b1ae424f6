#include "server/methods/explain/explain_reply.h"

#include "server/methods/explain/proof_note.h"
#include "server/methods/query_reply.h"
#include "server/rpc/params.h"

static void reply_line_number(struct json_writer *json, const char *key, uint32_t line)
{
	if (line)
		json_uint(json, key, line);
	else
		json_null(json, key);
}

static void reply_place(struct json_writer *json, const struct cause_place *place)
{
	json_string(json, "file", place->path);
	reply_line_number(json, "line", place->first);
	reply_line_number(json, "end_line", place->last);
	json_string(json, "symbol", place->symbol);
}

static void reply_places(struct json_writer *json, const char *key, const place_vec *places)
{
	json_array(json, key);
	vec_each (place, places) {
		json_object(json, NULL);
		reply_place(json, place);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_texts(struct json_writer *json, const char *key, const text_vec *texts)
{
	json_array(json, key);
	vec_each (text, texts)
		json_string(json, NULL, *text);
	json_end_array(json);
}

static void reply_victims(struct json_writer *json, const char *key, struct query *query,
			  const victim_vec *victims)
{
	json_array(json, key);
	vec_each (victim, victims) {
		json_object(json, NULL);
		reply_function(json, query, victim->function, LAST_SIDE,
			       WITH_DSO | WITH_DEFINITION);
		json_real(json, "change", victim->change);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_doubts(struct json_writer *json, unsigned doubts)
{
	json_array(json, "doubts");
	for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++) {
		if (!(doubts >> doubt & 1))
			continue;
		json_object(json, NULL);
		json_real(json, "factor", doubt_rules[doubt].factor);
		json_string(json, "meaning", doubt_rules[doubt].meaning);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_trace(struct json_writer *json, const char *key, const trace_vec *trace)
{
	json_array(json, key);
	vec_each (suspect, trace) {
		const struct assessment *assessment = &suspect->assessment;

		json_object(json, NULL);
		json_string(json, "kind", cause_kind_name(suspect->kind));
		reply_place(json, &suspect->place);
		json_string(json, "evidence", evidence_rules[suspect->evidence].name);
		json_string(json, "link", suspect->link);
		json_real(json, "prior", evidence_rules[suspect->evidence].prior);
		reply_doubts(json, assessment->doubts);
		json_real(json, "old", assessment->costs[LINE_OLD]);
		json_real(json, "new", assessment->costs[LINE_NEW]);
		json_real(json, "fit", assessment->log_likelihood_ratio);
		json_real(json, "depth", assessment->depth);
		json_real(json, "score", assessment->score);
		json_string(json, "objection", assessment->objection);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_cause(struct json_writer *json, const struct cause *cause, bool with_trace)
{
	json_object(json, NULL);
	json_string(json, "kind", cause_kind_name(cause->kind));
	reply_place(json, &cause->place);
	if (cause->dso)
		json_string(json, "dso", cause->dso);
	if (cause->package)
		json_string(json, "package", cause->package);
	json_string(json, "commit", cause->commit.hash);
	json_string(json, "subject", cause->commit.subject);
	json_bool(json, "undone", cause->commit.is_undone);
	json_real(json, "change", cause->change);
	json_real(json, "waiting", cause->waiting);
	json_bool(json, "significant", cause->significant);
	json_string(json, "strength", cause->is_weak ? "weak" : "strong");
	json_string(json, "evidence", cause->evidence);
	reply_texts(json, "removed", &cause->excerpts[LINE_OLD]);
	reply_texts(json, "added", &cause->excerpts[LINE_NEW]);
	reply_victims(json, "landed", cause->query, &cause->victims);
	if (cause->via.first) {
		json_object(json, "via");
		reply_place(json, &cause->via);
		json_end_object(json);
	}
	if (cause->proof)
		reply_cause_proof(json, cause->proof);
	reply_places(json, "also", &cause->also);
	reply_places(json, "rivals", &cause->rivals);
	if (with_trace)
		reply_trace(json, "trace", &cause->trace);
	json_end_object(json);
}

void reply_explanation(struct call *call, struct query *query,
		       const struct explanation *explanation)
{
	struct json_writer *json = call->result;
	size_t limit = params_count(call->params, "limit", UINT32_MAX);
	bool with_trace = params_flag(call->params, "trace");

	json_uint(json, "count", explanation->causes.count);
	json_array(json, "causes");
	for (size_t i = 0; i < LESSER(explanation->causes.count, limit); i++)
		reply_cause(json, &explanation->causes.items[i], with_trace);
	json_end_array(json);
	if (explanation->refuted.count)
		reply_places(json, "refuted", &explanation->refuted);
	json_real(json, "unexplained", explanation->unexplained);
	json_bool(json, "unexplained_significant", explanation->unexplained_is_significant);
	reply_victims(json, "unexplained_landed", query, &explanation->unexplained_victims);
	json_uint(json, "quiet_edits", explanation->quiet_edits);
	json_uint(json, "unjudged_edits", explanation->unjudged_edits);
	if (with_trace)
		reply_trace(json, "unexplained_trace", &explanation->unexplained_trace);
	reply_texts(json, "remarks", &explanation->remarks);
}
