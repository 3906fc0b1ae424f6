#include "query/explain/stack_classes.h"

#include "base/job.h"
#include "query/compare.h"

enum {
	NO_SUSPECTS = 0 /* the first set */
};

struct classifier {
	const struct suspects *suspects;
	struct stack_classes *classes;
	struct pool *scratch;
	struct interner sets; /* of suspects */
	/* By site: the set of those with callees, and of those of own code. */
	uint32_t *outer_sets, *own_sets;
	/* The distinct sets on a stack, outermost first. */
	struct trie chains;
	struct idmap chain_steps;
	struct interner keys;
	uint32_t *last_class; /* by suspect */
};

static uint32_t set_of(struct classifier *classifier, uint32_t site, bool is_own_code)
{
	const struct suspects *suspects = classifier->suspects;
	id_vec set = {0};

	vec_each (id, &suspects->of_site[site])
		if (evidence_rules[suspects->list.items[*id].evidence].is_own_code == is_own_code)
			vec_push(classifier->scratch, &set, *id);
	return set.count
		       ? interner_add(&classifier->sets, set.items, set.count * sizeof(*set.items))
		       : NO_SUSPECTS;
}

/* Recursion adds nothing to a chain, which keeps the classes few. */
static uint32_t extend(struct classifier *classifier, uint32_t chain, uint32_t set)
{
	uint32_t next = set == NO_SUSPECTS
				? chain
				: idmap_get(&classifier->chain_steps, pack_ids(chain, set));

	if (next != NO_ID)
		return next;

	uint32_t node = chain;

	while (node != TRIE_ROOT && classifier->chains.nodes.items[node].label != set)
		node = classifier->chains.nodes.items[node].parent;
	next = node == TRIE_ROOT ? trie_append(&classifier->chains, chain, set) : chain;
	idmap_put(&classifier->chain_steps, pack_ids(chain, set), next);
	return next;
}

static void enrol(struct classifier *classifier, uint32_t set, struct class_member member)
{
	const uint32_t *ids = interner_get(&classifier->sets, set);

	for (size_t i = 0; i < classifier->sets.keys.items[set].size / sizeof(*ids); i++) {
		if (classifier->last_class[ids[i]] != member.class)
			vec_push(classifier->suspects->pool,
				 &classifier->classes->of_suspect[ids[i]], member);
		classifier->last_class[ids[i]] = member.class;
	}
}

static uint32_t class_of(struct classifier *classifier, uint32_t chain, uint32_t own_set,
			 uint32_t victim)
{
	const struct query *query = classifier->suspects->edits->query;
	const struct trie_node *nodes = classifier->chains.nodes.items;
	uint32_t key[] = {chain, own_set, victim},
		 id = interner_add(&classifier->keys, key, sizeof(key));
	float length = 0, above = 0;

	if (id < classifier->classes->list.count)
		return id;
	vec_push(query->pool, &classifier->classes->list,
		 (struct stack_class){victim,
				      pool_new_array(query->pool, struct weight, query->run_count),
				      .charge = NO_ID});
	enrol(classifier, own_set, (struct class_member){id, 1});
	for (uint32_t node = chain; node != TRIE_ROOT; node = nodes[node].parent)
		length++;
	for (uint32_t node = chain; node != TRIE_ROOT; node = nodes[node].parent)
		enrol(classifier, nodes[node].label,
		      (struct class_member){id, 1 - above++ / length});
	return id;
}

static void classify_stacks(struct classifier *classifier)
{
	const struct stack_sites *sites = &classifier->suspects->sites;
	struct stack_classes *classes = classifier->classes;
	const struct trie_node *nodes = sites->trie.nodes.items;
	uint32_t *chains = pool_new_array(classifier->scratch, uint32_t, sites->trie.nodes.count);
	uint32_t *owners = pool_ids(classifier->scratch, sites->trie.nodes.count);

	for (size_t node = TRIE_ROOT + 1; node < sites->trie.nodes.count; node++) {
		uint32_t path[] = {sites->hidden_above[node], nodes[node].label};

		job_poll_at(node);
		chains[node] = chains[nodes[node].parent];
		owners[node] = owners[nodes[node].parent];
		for (size_t i = path[0] == NO_ID; i < COUNT_OF(path); i++) {
			chains[node] =
				extend(classifier, chains[node], classifier->outer_sets[path[i]]);
			owners[node] =
				classifier->suspects->owns_cost[path[i]] ? path[i] : owners[node];
		}
	}
	for (size_t end = 0; end < sites->ends.count; end++) {
		uint32_t node = sites->ends.items[end].node, sampled = nodes[node].label;
		uint32_t owner = classes->owner_of_end[end] =
			owners[node] == NO_ID ? sampled : owners[node];

		job_poll_at(end);
		classes->of_end[end] =
			class_of(classifier, chains[node], classifier->own_sets[owner],
				 sites->ends.items[end].victim);
		weights_add(classes->list.items[classes->of_end[end]].weights,
			    sites->ends.items[end].weights,
			    classifier->suspects->edits->query->run_count);
	}
}

struct stack_classes stack_classes_build(const struct suspects *suspects, double scale)
{
	const struct query *query = suspects->edits->query;
	const struct stack_sites *sites = &suspects->sites;
	SCRATCH_POOL(scratch, query->pool);
	struct stack_classes classes = {
		.of_suspect = pool_new_array(query->pool, member_vec, suspects->list.count),
		.of_end = pool_ids(query->pool, sites->ends.count),
		.owner_of_end = pool_ids(query->pool, sites->ends.count)};
	struct classifier classifier = {suspects,
					&classes,
					scratch,
					interner_in(scratch),
					pool_ids(scratch, sites->list.count),
					pool_ids(scratch, sites->list.count),
					.chain_steps.pool = scratch,
					.keys = interner_in(scratch),
					.last_class = pool_ids(scratch, suspects->list.count)};

	interner_add_text(&classifier.sets, "");
	trie_init(&classifier.chains, scratch);
	for (uint32_t site = 0; site < sites->list.count; site++) {
		classifier.outer_sets[site] = set_of(&classifier, site, false);
		classifier.own_sets[site] = set_of(&classifier, site, true);
	}
	classify_stacks(&classifier);
	for (size_t id = 0; id < suspects->list.count; id++) {
		enum evidence evidence = suspects->list.items[id].evidence;

		if (evidence == EVIDENCE_OWN_LINES || evidence == EVIDENCE_REACH)
			vec_each (member, &classes.of_suspect[id])
				classes.list.items[member->class].is_touched = true;
	}
	vec_each (class, &classes.list) {
		class->costs[LINE_OLD] = compare_cost(query, 0, class->weights);
		class->costs[LINE_NEW] = compare_cost(query, 1, class->weights) / scale;
		for (int side = LINE_OLD; side <= LINE_NEW && !class->is_touched; side++)
			classes.untouched[side] += class->costs[side];
	}
	return classes;
}
