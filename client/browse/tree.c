#include "client/browse/tree.h"

#include "client/base/names.h"
#include "client/base/text.h"
#include "client/commands/calltree/nodes.h"

/* So many children of a node are shown, until `[...]` is opened. */
#define FIRST_CHILDREN 12
/* Deeper nodes are indented no further, so that their names keep their room. */
#define MOST_INDENT 8
/* Stands for the root's id, which is not known before the first reply. */
#define ROOT_ID ""

struct composition {
	const struct tree *tree;
	const struct screen *screen;
	struct tree_line *lines;
	size_t count;
	const char *error;
	bool is_waiting;
	const cJSON *result;
};

struct tree tree_create(const char *symbol, bool shows_callers)
{
	struct tree tree = {text_format("%s", symbol), shows_callers, cJSON_CreateObject()};

	cJSON_AddFalseToObject(tree.open, ROOT_ID);
	return tree;
}

static const char *id_of(const struct tree_line *line)
{
	return line->depth ? json_text(line->node, "id", "none") : ROOT_ID;
}

/* The node, with its children as the next in the list. NULL if they have not come. */
static const cJSON *ask_for_children(struct composition *composition, const char *id)
{
	const struct tree *tree = composition->tree;
	cJSON *params = screen_params(composition->screen);

	json_set_text(params, "symbol", tree->symbol);
	json_set_text(params, "order", tree->shows_callers ? "callee" : "caller");
	json_set_number(params, "threshold", 0);
	json_set_number(params, "print_limit", json_flag(tree->open, id) ? 0 : FIRST_CHILDREN);
	json_set_number(params, "depth", *id ? 1 : 2);
	if (*id)
		json_set_text(params, "expand", id);
	struct reply reply = replies_get("callchains", params);

	composition->is_waiting |= !reply.result && !reply.error;
	composition->error = reply.error ? reply.error : composition->error;
	composition->result = composition->result ? composition->result : reply.result;
	return json_item(reply.result, "nodes", 0);
}

static void add_node(struct composition *composition, struct tree_line line)
{
	size_t own = composition->count;

	line.is_open = json_get(composition->tree->open, id_of(&line)) != NULL;
	*APPEND(composition->lines, composition->count) = line;
	const cJSON *first = line.is_open ? ask_for_children(composition, id_of(&line)) : NULL;

	for (const cJSON *child = first ? first->next : NULL; child; child = child->next)
		add_node(composition, (struct tree_line){child, line.depth + 1, own, false});
}

static const char *drawing_of(const struct node_view *view, const struct tree_line *line)
{
	const cJSON *node = line->node;
	int indent = (int)LESSER(line->depth, MOST_INDENT);
	const char *mark = line->is_open					 ? "-"
			   : json_flag(node, "more") || json_has(node, "hidden") ? "+"
										 : " ";
	const char *name = node_name(view, node);

	if (json_has(node, "hidden"))
		name = text_format("%s %s more", name, figure_count(json_number(node, "hidden")));
	return text_format("%*s%s%s %s", indent, "",
			   line->depth > MOST_INDENT ? text_format("%zu", line->depth) : "", mark,
			   name);
}

static void print_nodes(const struct composition *composition)
{
	cJSON *result = cJSON_Duplicate(composition->result, true), *nodes = cJSON_CreateArray();
	const char *title = composition->tree->shows_callers ? "Callers" : "Callees";

	for (size_t i = 1; i < composition->count; i++)
		cJSON_AddItemReferenceToArray(nodes, (cJSON *)composition->lines[i].node);
	json_set(result, "nodes", nodes);
	const struct answer *answer = printout_answer(composition->screen->params, result, NULL);
	struct node_view view = node_view_of(answer);
	struct table *table = table_create(answer->view);

	for (size_t i = 1; i < composition->count; i++) {
		node_put_figures(table, &view, composition->lines[i].node);
		table_text(table, COLUMN(title, NULL, COLUMN_FUNCTION | COLUMN_INDENTED),
			   drawing_of(&view, &composition->lines[i]));
	}
	table_print(table);
}

struct tree_view tree_compose(const struct tree *tree, const struct screen *screen, size_t width)
{
	struct composition composition = {.tree = tree, .screen = screen};
	const cJSON *root = ask_for_children(&composition, ROOT_ID);

	*APPEND(composition.lines, composition.count) = (struct tree_line){0};
	printout_begin(width);
	if (root) {
		add_node(&composition, (struct tree_line){.node = root});
		print_nodes(&composition);
	}
	if (composition.error)
		output_paragraph(STYLE_WORSE, composition.error, 0, width);
	else if (!root)
		output_line(STYLE_DIM, composition.is_waiting
					       ? ELLIPSIS
					       : "No recorded stack has this function.");
	struct printout text = printout_end();

	while (composition.count < text.count)
		*APPEND(composition.lines, composition.count) = (struct tree_line){0};
	return (struct tree_view){text, composition.lines, composition.is_waiting};
}

void tree_toggle(struct tree *tree, const struct tree_view *view, size_t line)
{
	const struct tree_line *at = &view->lines[line];

	if (json_has(at->node, "hidden"))
		json_set(tree->open, id_of(&view->lines[at->parent]), cJSON_CreateTrue());
	else if (at->is_open)
		json_remove(tree->open, id_of(at));
	else if (json_flag(at->node, "more"))
		json_set(tree->open, id_of(at), cJSON_CreateFalse());
}
