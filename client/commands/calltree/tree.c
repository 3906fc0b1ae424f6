/* Draws a tree. As in perf, only a fork indents: an only child stands right under its parent. */
#include "client/base/names.h"
#include "client/base/text.h"
#include "client/cli/sides.h"
#include "client/commands/calltree/nodes.h"
#include "client/render/row_source.h"

/* Past this many forks, the outer guides give way to their number. */
#define MOST_GUIDES 20
#define FEWEST_GUIDES 2
#define FIGURES_WIDTH 26
#define LATER_SIDE_WIDTH 22
#define NARROWEST_NAME 24
#define FEWEST_REPEATS_JOINED 4
/* Levelling of less than this part of a node's cost gets no note. */
#define NOTABLE_PART 0.1

struct strokes {
	const char *fork, *last_fork, *guide, *blank;
	size_t most; /* on one line */
};

struct line {
	const cJSON *node;
	const struct line *parent, *last_child;
	size_t children;
	const struct line *fork; /* itself or the nearest above that has siblings; NULL if none */
	size_t forks;
};

/* The columns that the figures leave for guides and a name; SIZE_MAX if nothing is cut. */
static size_t drawing_width(const struct node_view *view)
{
	size_t figures = FIGURES_WIDTH + LATER_SIDE_WIDTH * (view->sides - 1);

	if (view->answer->view->format != FORMAT_TEXT || view_width(view->answer->view) == SIZE_MAX)
		return SIZE_MAX;
	return GREATER(output_width(), figures + NARROWEST_NAME) - figures;
}

static struct strokes strokes_for(const struct node_view *view, size_t forks)
{
	size_t room = drawing_width(view) - NARROWEST_NAME;

	/* Markdown would join plain spaces. */
	if (view->answer->view->format == FORMAT_MARKDOWN)
		return (struct strokes){"├─\u00a0", "└─\u00a0", "│\u00a0\u00a0",
					"\u00a0\u00a0\u00a0", MOST_GUIDES};
	if (LESSER(forks, MOST_GUIDES) * 3 <= room)
		return (struct strokes){"|- ", "`- ", "|  ", "   ", MOST_GUIDES};
	size_t most = GREATER(room / 2, FEWEST_GUIDES);

	return (struct strokes){"|-", "`-", "| ", "  ", LESSER(most, MOST_GUIDES)};
}

/* The first line is the parent of the roots, and of nodes whose own is on an earlier page. */
static struct line *link_lines(const struct answer *answer, size_t count)
{
	struct line *lines = memory_get((count + 1) * sizeof(*lines));
	const cJSON *nodes = json_get(answer->result, "nodes"), *node;
	double offset = json_number(answer->params, "offset");
	size_t at = 0;

	cJSON_ArrayForEach (node, nodes) {
		double place = json_has(node, "parent") ? json_number(node, "parent") - offset : -1;
		struct line *parent =
			&lines[place >= 0 && place < (double)at ? (size_t)place + 1 : 0];

		lines[++at] = (struct line){.node = node, .parent = parent};
		parent->children++;
		parent->last_child = &lines[at];
	}
	for (struct line *line = lines + 1; line <= lines + count; line++) {
		bool forks = line->parent->children > 1;

		line->fork = forks ? line : line->parent->fork;
		line->forks = line->parent->forks + forks;
	}
	return lines + 1;
}

static const char *guides_of(const struct line *line, struct strokes strokes)
{
	const char *parts[MOST_GUIDES];
	struct builder text = {0};
	size_t count = 0;

	for (const struct line *at = line->fork; at && count < strokes.most;
	     at = at->parent->fork) {
		bool is_last = at->parent->last_child == at;

		if (at == line)
			parts[count++] = is_last ? strokes.last_fork : strokes.fork;
		else
			parts[count++] = is_last ? strokes.blank : strokes.guide;
	}
	if (line->forks > count)
		builder_put(&text, text_format("+%zu ", line->forks - count));
	while (count)
		builder_put(&text, parts[--count]);
	return builder_text(&text);
}

/* How many lines from here on say just the same, as in a deep recursion. */
static size_t repeats_of(const struct line *line)
{
	const cJSON *cells = json_get(line->node, "sides");
	size_t count = 1;

	while (line[count - 1].children == 1 &&
	       cJSON_Compare(cells, json_get(line[count].node, "sides"), true) &&
	       same_text(json_text(line->node, "address", NULL),
			 json_text(line[count].node, "address", NULL)))
		count++;
	return count < FEWEST_REPEATS_JOINED ? 1 : count;
}

static const char *remark_on(const cJSON *node, size_t repeats)
{
	if (json_has(node, "hidden"))
		return text_format(" %s more", figure_count(json_number(node, "hidden")));
	if (repeats > 1)
		return text_format(" (%s deep)", figure_count((double)repeats));
	return json_flag(node, "more") ? " (+)" : "";
}

/* Says where a side's stacks were not recorded as the tree has them. */
static const char *levelling_note(const struct node_view *view, const cJSON *node)
{
	struct builder frameless = {0}, note = {0};

	for (size_t side = 0; side < view->sides; side++) {
		const cJSON *cell = json_item(node, "sides", side);
		const char *name = side_name(side, view->sides);
		double period = json_number(cell, "period"), least = NOTABLE_PART * period;
		double inferred = json_number(cell, "inferred_period");

		if (inferred > least)
			builder_join(&frameless, ", ",
				     inferred + least < period ? text_format("part of %s", name)
							       : name);
		if (json_number(cell, "through_period") > least)
			builder_put(&note, text_format(" [via %s in %s]",
						       json_text(cell, "through", ""), name));
	}
	if (frameless.length)
		builder_put(&note, text_format(" [no frame in %s]", builder_text(&frameless)));
	return builder_text(&note);
}

static const char *edit_mark(const cJSON *node)
{
	return same_text(json_text(node, "code", NULL), "edited")
		       ? text_format(" [%s]", row_code_shown(node))
		       : "";
}

static const char *drawing_of(const struct node_view *view, struct strokes strokes,
			      const struct line *line, size_t repeats)
{
	const char *name = text_safe(
		text_format("%s%s", node_name(view, line->node), levelling_note(view, line->node)));
	const char *remark =
		text_format("%s%s", edit_mark(line->node), remark_on(line->node, repeats));
	const char *guides =
		view->answer->view->format == FORMAT_QUICKFIX ? "" : guides_of(line, strokes);
	size_t used = strlen(guides) + strlen(remark), width = drawing_width(view);

	if (width != SIZE_MAX)
		name = name_cut(name, GREATER(width, used + NARROWEST_NAME / 2) - used);
	return text_format("%s%s%s", guides, name, remark);
}

static size_t most_forks(const struct line *lines, size_t count)
{
	size_t most = 0;

	for (size_t i = 0; i < count; i++)
		most = GREATER(most, lines[i].forks);
	return most;
}

static void put_line(struct table *table, const struct node_view *view, const cJSON *node,
		     double number, const char *drawing)
{
	node_put_figures(table, view, node);
	table_text(table, COLUMN("Function", NULL, COLUMN_PROSE), drawing);
	table_figure(table, COLUMN(NULL, "node", 0), "", number);
	table_member(table, "parent", node);
	table_figure(table, COLUMN(NULL, "depth", 0), "", json_number(node, "depth"));
	node_put_keys(table, node);
}

void tree_print(const struct node_view *view)
{
	const struct answer *answer = view->answer;
	size_t count = json_count(answer->result, "nodes");
	const struct line *lines = link_lines(answer, count);
	struct table *table = table_create(answer->view);
	struct strokes strokes = strokes_for(view, most_forks(lines, count));
	bool draws = !view_is_data(answer->view);

	for (size_t i = 0, repeats; i < count; i += repeats) {
		repeats = draws ? repeats_of(&lines[i]) : 1;
		if (answer->view->format == FORMAT_QUICKFIX && json_has(lines[i].node, "hidden"))
			continue;
		put_line(table, view, lines[i].node,
			 json_number(answer->params, "offset") + (double)i,
			 draws ? drawing_of(view, strokes, &lines[i], repeats) : NULL);
	}
	if (!count) {
		put_line(table, view, NULL, 0, NULL);
		table->row_count = 0;
	}
	table_print(table);
}
