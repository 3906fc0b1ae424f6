/* Whole chains: a frame a line in flat text, and otherwise a chain a line. */
#include "client/base/memory.h"
#include "client/commands/calltree/nodes.h"

struct chain {
	const cJSON *first, *last;
};

static bool ends_chain(const cJSON *node)
{
	const cJSON *cells = json_get(node, "sides"), *cell;

	cJSON_ArrayForEach (cell, cells)
		if (json_number(cell, "self_samples") > 0)
			return true;
	return false;
}

/* A chain that the page cuts is skipped: its figure would seem to be that of a shorter one. */
static bool next_chain(const cJSON *from, struct chain *chain)
{
	while (from && json_has(from, "parent"))
		from = from->next;
	chain->first = from;
	while (from && !ends_chain(from))
		from = from->next;
	chain->last = from;
	return from != NULL;
}

static const char *folded(const struct node_view *view, struct chain chain)
{
	struct builder text = {0};

	for (const cJSON *node = chain.first; node != chain.last->next; node = node->next) {
		char *name = text_format("%s", node_name(view, node));

		for (char *at = name; (at = strchr(at, ';'));)
			*at = ':';
		builder_join(&text, ";", name);
	}
	return builder_text(&text);
}

static void print_folded(const struct node_view *view, struct chain chain)
{
	struct builder values = {0};

	for (size_t side = 0; side < view->sides; side++)
		builder_join(&values, " ", node_value(view, chain.last, side));
	output_line(row_is_noise(chain.last) ? STYLE_DIM : STYLE_PLAIN, "%s %s",
		    builder_text(&values), folded(view, chain));
}

static void put_flat(struct table *table, const struct node_view *view, struct chain chain)
{
	struct column column = COLUMN("Chain", NULL, COLUMN_FUNCTION);

	if (table->row_count) {
		node_put_figures(table, view, NULL);
		table_text(table, column, NULL);
	}
	for (const cJSON *node = chain.first; node != chain.last->next; node = node->next) {
		node_put_figures(table, view, node == chain.first ? node : NULL);
		table_text(table, column, node_name(view, node));
	}
}

static void put_chain(struct table *table, const struct node_view *view, struct chain chain)
{
	bool upwards = same_text(json_text(view->answer->result, "order", ""), "callee");
	const cJSON *innermost = upwards ? chain.first : chain.last;

	node_put_figures(table, view, chain.last);
	table_text(table, COLUMN("Chain", "chain", 0), chain.last ? folded(view, chain) : NULL);
	table_locate(table, json_text(innermost, "file", NULL), json_number(innermost, "line"));
}

void chains_print(const struct node_view *view)
{
	const struct answer *answer = view->answer;
	bool is_text = answer->view->format == FORMAT_TEXT;
	bool is_flat = same_text(json_text(answer->result, "type", ""), "flat");
	struct table *table = table_create(answer->view);
	struct chain chain;

	for (const cJSON *from = json_item(answer->result, "nodes", 0); next_chain(from, &chain);
	     from = chain.last->next)
		if (!is_text)
			put_chain(table, view, chain);
		else if (is_flat)
			put_flat(table, view, chain);
		else
			print_folded(view, chain);
	if (is_text && !is_flat)
		return;
	if (!table->row_count) {
		put_chain(table, view, (struct chain){0});
		table->row_count = 0;
	}
	table_print(table);
}
