#include "client/browse/printout.h"

#include "client/base/text.h"

static struct output_buffer buffer;

void printout_begin(size_t width)
{
	buffer = (struct output_buffer){.width = width, .colour = true};
	output_redirect(&buffer);
}

struct printout printout_end(void)
{
	struct printout printout = {0};
	size_t row = 0;

	output_redirect(NULL);
	for (char *rest = buffer.text.bytes; rest && *rest;) {
		size_t offset = (size_t)(rest - buffer.text.bytes);
		bool is_row = row < buffer.row_count && buffer.rows[row].offset == offset;

		*APPEND(printout.lines, printout.count) = (struct printed_line){
			strsep(&rest, "\n"), is_row ? &buffer.rows[row++] : NULL};
	}
	return printout;
}

struct answer *printout_answer(const cJSON *params, const cJSON *result, cJSON *settings)
{
	static const struct view text_view = {.format = FORMAT_TEXT};
	struct invocation *invocation = memory_get(sizeof(*invocation));
	struct answer *answer = memory_get(sizeof(*answer));

	invocation->settings = settings;
	*answer = (struct answer){invocation, &text_view, params, result};
	return answer;
}

struct printout printout_of_text(unsigned style, const char *text, size_t width)
{
	printout_begin(width);
	output_paragraph(style, text, 0, width);
	return printout_end();
}

void printout_add(struct printout *printout, const char *text)
{
	APPEND(printout->lines, printout->count)->text = text;
}

void printout_extend(struct printout *printout, struct printout more)
{
	for (size_t i = 0; i < more.count; i++)
		*APPEND(printout->lines, printout->count) = more.lines[i];
}

const char *printout_shifted(const char *text, size_t columns)
{
	struct builder kept = {0};

	while (*text && columns) {
		size_t escape = *text == '\033' ? strcspn(text, "m") + 1 : 0;

		builder_add(&kept, text, escape);
		text += escape;
		if (!escape) {
			text_next(&text);
			columns--;
		}
	}
	builder_put(&kept, text);
	return builder_text(&kept);
}

const char *printout_plain(const char *text)
{
	struct builder plain = {0};

	for (const char *escape; (escape = strchr(text, '\033')); text = strchr(escape, 'm') + 1)
		builder_add(&plain, text, (size_t)(escape - text));
	builder_put(&plain, text);
	return builder_text(&plain);
}
