/* Brings what the experiments of `compare` showed into the explanation of its recordings. */
#pragma once

#include "query/explain/explain.h"
#include "server/rpc/json_writer.h"

/* A figure of the two sides, of which the causes account for the change. */
struct explained_change {
	enum measure measure;
	double old, new;
	struct query *query; /* that the explanation's ids are of */
};

/*
 * Puts proven causes first, and takes refuted ones out. It does nothing unless `query` compares the
 * two sides of one comparison, and that has tested this slowdown.
 */
void proof_note_apply(const struct query *query, struct explained_change change,
		      struct explanation *explanation);
/* Writes `experiments`, `builds` and `experiment_seconds`, if there were any. */
void reply_experiments(struct json_writer *json, const struct query *query);
void reply_cause_proof(struct json_writer *json, const struct cause_proof *proof);
