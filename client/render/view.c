#include "client/render/view.h"

#include "client/base/text.h"
#include "client/render/figures.h"

struct view view_of(const struct invocation *invocation)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text",		[FORMAT_MARKDOWN] = "markdown",
		[FORMAT_QUICKFIX] = "quickfix", [FORMAT_CSV] = "csv",
		[FORMAT_JSON] = "json",
	};
	const cJSON *settings = invocation->settings;
	bool json = json_flag(settings, "json") || json_flag(settings, "summary");
	const char *name = json_text(settings, "format", json ? "json" : "text");
	struct view view = {.separator = json_text(settings, "field-separator", NULL),
			    .quiet = json_flag(settings, "quiet"),
			    .full_names = json_flag(settings, "full-names")};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (same_text(names[i], name))
			view.format = (enum format)i;
	if (json && view.format != FORMAT_JSON)
		usage_fail(invocation, "--json and --format %s exclude each other", name);
	if (view.separator && (view.format != FORMAT_TEXT || !*view.separator))
		usage_fail(invocation,
			   "--field-separator needs a separator, and goes with text only");
	if (view.separator)
		view.format = FORMAT_SEPARATED;
	return view;
}

bool view_is_data(const struct view *view)
{
	return view->format >= FORMAT_CSV;
}

bool view_has_prose(const struct view *view)
{
	return view->format <= FORMAT_MARKDOWN && !view->quiet;
}

bool view_folds_names(const struct view *view)
{
	return view->format <= FORMAT_MARKDOWN && !view->full_names;
}

size_t view_width(const struct view *view)
{
	return view->full_names ? SIZE_MAX : output_width();
}

void view_gap(const struct view *view)
{
	if (view_has_prose(view))
		output_raw("\n");
}

static void print_prose(const struct view *view, unsigned style, const char *text)
{
	const char *emphasis = style & STYLE_BOLD ? "**" : "";

	if (!view_has_prose(view))
		return;
	/* Two spaces at the end keep Markdown from joining the lines. */
	if (view->format == FORMAT_MARKDOWN)
		output_line(STYLE_PLAIN, "%s%s%s  ", emphasis, text_markdown(text), emphasis);
	else
		output_paragraph(style, text, 0, output_width());
}

void view_heading(const struct view *view, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_prose(view, STYLE_BOLD, text_vformat(format, arguments));
	va_end(arguments);
	if (view->format == FORMAT_MARKDOWN)
		view_gap(view);
}

void view_note(const struct view *view, unsigned style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_prose(view, style, text_vformat(format, arguments));
	va_end(arguments);
}

void view_note_cut(const struct view *view, const cJSON *result, const char *list)
{
	double shown = (double)json_count(result, list), count = json_number(result, "count");

	if (shown >= count)
		return;
	const char *note = text_format("Showing %s of %s %s; --limit N or --all shows more.",
				       figure_count(shown), figure_count(count), list);

	if (view_has_prose(view))
		view_note(view, STYLE_DIM, "%s", note);
	else
		notice("%s", note);
}
