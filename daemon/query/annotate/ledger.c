#include "query/annotate/ledger.h"

#include "base/job.h"

struct site_key {
	uint32_t frame, caller, state;
};

struct posting_range {
	uint32_t first, end;
};

/* Most frames meet the same caller as the last time, which saves hashing the key. */
struct recent_site {
	uint32_t caller, state;
	struct posting_range postings;
	bool is_known;
};

/* Only sampled nodes that are of concern, or lead to one, are linked. TRIE_ROOT ends a list. */
struct node {
	uint64_t period, own_period;
	uint32_t samples, own_samples, first_child, next_sibling;
};

struct entered {
	uint32_t node;
	struct posting_range postings;
};

struct pass {
	struct ledger *ledger;
	const struct ledger_visitor *visitor;
	struct pool *pool;
	const struct run *run;
	size_t run_index;
	struct node *nodes;
	bool *concerns;		    /* by frame */
	struct recent_site *recent; /* by frame */
	struct idmap approach_ids;  /* of a caller and a state */
	struct idmap site_ids;
	VEC(struct posting_range) sites;
};

uint32_t ledger_account(struct ledger *ledger)
{
	struct pool *pool = ledger->query->pool;

	for (size_t i = 0; i < 2 * (size_t)ledger->query->run_count; i++)
		vec_push(pool, &ledger->weights, (struct weight){0});
	vec_push(pool, &ledger->open, 0);
	return (uint32_t)ledger->open.count - 1;
}

void ledger_post(struct ledger *ledger, uint32_t account, bool is_self)
{
	for (size_t i = ledger->first_of_site; i < ledger->postings.count; i++) {
		if (ledger->postings.items[i].account == account) {
			ledger->postings.items[i].is_self |= is_self;
			return;
		}
	}
	vec_push(ledger->query->pool, &ledger->postings, (struct posting){account, is_self});
}

static struct weight *self_weights(const struct ledger *ledger, uint32_t account)
{
	return &ledger->weights.items[2 * (size_t)account * ledger->query->run_count];
}

struct cost ledger_cost(const struct ledger *ledger, uint32_t account)
{
	/* The first account stays empty. */
	const struct weight *self = self_weights(ledger, account == NO_ID ? 0 : account);

	return (struct cost){self, self + ledger->query->run_count};
}

static void mark_frames(struct pass *pass)
{
	const struct run *run = pass->run;

	pass->concerns = pool_new_array(pass->pool, bool, run->index->frames.count);
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++)
		for (uint32_t step = run->first_step[frame];
		     !pass->concerns[frame] && step < run->first_step[frame + 1]; step++)
			pass->concerns[frame] =
				pass->visitor->concerns(pass->visitor->owner, &run->steps[step]);
}

static void sum_subtrees(struct pass *pass)
{
	const struct run *run = pass->run;
	struct node *nodes = pool_new_array(pass->pool, struct node, run->stacks->nodes.count);

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		if (!run->weights[group].samples)
			continue;
		struct node *node = &nodes[run_stack(run, group)];

		node->samples = node->own_samples += (uint32_t)run->weights[group].samples;
		node->period = node->own_period += run->weights[group].period;
	}
	for (uint32_t id = (uint32_t)run->stacks->nodes.count - 1; id > TRIE_ROOT; id--) {
		if (!nodes[id].samples)
			continue;
		struct node *parent = &nodes[run->stacks->nodes.items[id].parent];

		parent->samples += nodes[id].samples;
		parent->period += nodes[id].period;
		if (!nodes[id].first_child && !pass->concerns[run->stacks->nodes.items[id].label])
			continue;
		nodes[id].next_sibling = parent->first_child;
		parent->first_child = id;
	}
	pass->nodes = nodes;
}

static struct posting_range visit_site(struct pass *pass, uint32_t node, struct site_key key)
{
	struct ledger *ledger = pass->ledger;
	uint32_t approach = idmap_get_or_put(&pass->approach_ids, pack_ids(key.caller, key.state),
					     (uint32_t)pass->approach_ids.count);
	uint32_t id = idmap_get_or_put(&pass->site_ids, pack_ids(approach, key.frame),
				       (uint32_t)pass->sites.count);

	if (id == pass->sites.count) {
		struct ledger_site site = {pass->run, key.frame, key.caller,
					   context_walk_node(ledger->query, pass->run, node)};

		ledger->first_of_site = ledger->postings.count;
		pass->visitor->visit(pass->visitor->owner, &site);
		vec_push(pass->pool, &pass->sites,
			 (struct posting_range){(uint32_t)ledger->first_of_site,
						(uint32_t)ledger->postings.count});
	}
	return pass->sites.items[id];
}

static struct posting_range postings_of(struct pass *pass, uint32_t node)
{
	const struct run *run = pass->run;
	struct trie_node link = run->stacks->nodes.items[node];

	if (!pass->concerns[link.label])
		return (struct posting_range){0};
	struct site_key key = {link.label, NO_ID,
			       run->context_states ? run->context_states[link.parent] : 0};
	struct recent_site *recent = &pass->recent[link.label];

	if (pass->visitor->by_caller && link.parent != TRIE_ROOT)
		key.caller =
			run_steps(run, run->stacks->nodes.items[link.parent].label).last->function;
	if (!recent->is_known || recent->caller != key.caller || recent->state != key.state)
		*recent = (struct recent_site){key.caller, key.state, visit_site(pass, node, key),
					       true};
	return recent->postings;
}

static struct entered enter(struct pass *pass, uint32_t id)
{
	struct ledger *ledger = pass->ledger;
	struct entered entered = {id, postings_of(pass, id)};
	struct weight own = {pass->nodes[id].own_samples, pass->nodes[id].own_period};
	struct weight all = {pass->nodes[id].samples, pass->nodes[id].period};

	for (uint32_t i = entered.postings.first; i < entered.postings.end; i++) {
		struct posting posting = ledger->postings.items[i];
		struct weight *self = self_weights(ledger, posting.account) + pass->run_index;

		if (posting.is_self)
			weight_add(self, own);
		if (ledger->open.items[posting.account]++ == 0)
			weight_add(self + ledger->query->run_count, all);
	}
	return entered;
}

static void leave(struct ledger *ledger, struct posting_range postings)
{
	for (uint32_t i = postings.first; i < postings.end; i++)
		ledger->open.items[ledger->postings.items[i].account]--;
}

static void walk(struct pass *pass)
{
	VEC(struct entered) path = {0};
	uint32_t next = pass->nodes[TRIE_ROOT].first_child;

	for (size_t step = 0; next || path.count; step++) {
		job_poll_at(step);
		if (next) {
			vec_push(pass->pool, &path, enter(pass, next));
			next = pass->nodes[next].first_child;
		} else {
			struct entered left = path.items[--path.count];

			leave(pass->ledger, left.postings);
			next = pass->nodes[left.node].next_sibling;
		}
	}
}

void ledger_run(struct ledger *ledger, struct ledger_visitor visitor)
{
	const struct query *query = ledger->query;

	for (size_t i = 0; i < query->run_count; i++) {
		SCRATCH_POOL(scratch, query->pool);
		const struct run *run = &query->runs[i];
		struct pass pass = {ledger,
				    &visitor,
				    scratch,
				    run,
				    i,
				    .approach_ids.pool = scratch,
				    .site_ids.pool = scratch};

		pass.recent = pool_new_array(scratch, struct recent_site, run->index->frames.count);
		ledger->postings.count = 0;
		mark_frames(&pass);
		sum_subtrees(&pass);
		walk(&pass);
	}
}

void ledger_init(struct ledger *ledger, struct query *query)
{
	*ledger = (struct ledger){.query = query};
	ledger_account(ledger);
}
