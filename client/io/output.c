#include "client/io/output.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/io/json_print.h"
#include "client/io/progress.h"

static int write_error;
static struct output_buffer *redirected;

static jmp_buf *catcher;
static const char *caught;
static bool fails_as_json;

static struct printed_notices {
	struct arena *arena;
	const char **messages;
	size_t count;
} printed;
static bool silent;

void output_redirect(struct output_buffer *buffer)
{
	redirected = buffer;
}

void output_begin_row(struct output_row row)
{
	if (!redirected)
		return;
	row.offset = redirected->text.length;
	*APPEND(redirected->rows, redirected->row_count) = row;
}

void output_bytes(const void *bytes, size_t length)
{
	if (redirected)
		builder_add(&redirected->text, bytes, length);
	else if (!write_error && fwrite_unlocked(bytes, 1, length, stdout) != length)
		write_error = errno;
}

void output_raw(const char *text)
{
	output_bytes(text, strlen(text));
}

void output_spaces(size_t count)
{
	static const char spaces[] = "                                ";

	for (size_t part; count; count -= part) {
		part = LESSER(count, strlen(spaces));
		output_bytes(spaces, part);
	}
}

bool output_is_terminal(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = isatty(STDOUT_FILENO);
	return answer && !redirected;
}

static bool has_colour(void)
{
	if (redirected || !output_is_terminal())
		return redirected && redirected->colour;
	const char *refusal = getenv("NO_COLOR");

	return !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb");
}

void output_text(unsigned style, const char *text)
{
	/* In the order of the bits of enum style. */
	static const char *const codes[] = {"\033[1m", "\033[2m", "\033[31m", "\033[32m",
					    "\033[36m"};
	bool styled = style && *text && has_colour();

	for (size_t i = 0; styled && i < COUNT_OF(codes); i++)
		if (style & 1U << i)
			output_raw(codes[i]);
	output_raw(text_safe(text));
	if (styled)
		output_raw("\033[0m");
}

void output_line(unsigned style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	output_text(style, text_vformat(format, arguments));
	va_end(arguments);
	output_raw("\n");
}

void output_paragraph(unsigned style, const char *text, size_t indent, size_t width)
{
	text = text_safe(text);
	while (text_width(text) + indent > width) {
		const char *end = strchr(text, ' ');

		if (!end)
			break;
		for (const char *next; (next = strchr(end + 1, ' ')); end = next)
			if (text_width(text_copy(text, (size_t)(next - text))) + indent > width)
				break;
		output_line(style, "%.*s", (int)(end - text), text);
		output_spaces(indent);
		text = end + 1;
	}
	output_line(style, "%s", text);
}

size_t terminal_width(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) != 0)
		return SIZE_MAX;
	const char *request = getenv("COLUMNS");
	long columns = size.ws_col || !request ? size.ws_col : strtol(request, NULL, 10);

	return columns > 0 ? (size_t)columns : 80;
}

size_t output_width(void)
{
	if (redirected)
		return redirected->width ? redirected->width : SIZE_MAX;
	return terminal_width(STDOUT_FILENO);
}

size_t output_height(void)
{
	struct winsize size;

	if (redirected)
		return redirected->height ? redirected->height : SIZE_MAX;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : SIZE_MAX;
}

static void flush(void)
{
	if (!write_error && fflush(stdout) != 0)
		write_error = errno;
}

bool output_flush(void)
{
	flush();
	if (write_error && write_error != EPIPE)
		fail("cannot write the output: %s", strerror(write_error));
	return !write_error;
}

void complain(const char *message)
{
	progress_clear();
	flush();
	fprintf(stderr, "perfq: %s\n", text_safe(message));
}

void fail_as_json(bool wanted)
{
	fails_as_json = wanted;
}

static void print_json_error(const struct failure *failure)
{
	cJSON *whole = cJSON_CreateObject(), *error = cJSON_AddObjectToObject(whole, "error");

	json_set_text(error, "kind", failure->kind);
	json_set_text(error, "message", failure->message);
	if (failure->output)
		json_set_text(error, "output", failure->output);
	output_redirect(NULL);
	json_print(whole);
	flush();
}

void fail_with(struct failure failure)
{
	if (catcher) {
		caught = failure.message;
		longjmp(*catcher, 1);
	}
	char *rest = text_format("%s", failure.output ? failure.output : "");

	progress_clear();
	for (const char *line; (line = strsep(&rest, "\n")) && (rest || *line);)
		fprintf(stderr, "%s\n", text_safe(text_expand_tabs(line)));
	complain(failure.message);
	if (fails_as_json)
		print_json_error(&failure);
	exit(EXIT_ERROR);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *message = text_vformat(format, arguments);

	va_end(arguments);
	fail_with((struct failure){"failed", .message = message});
}

const char *fail_catch(void (*work)(void *context), void *context)
{
	jmp_buf here, *const outer_catcher = catcher;
	struct output_buffer *const outer_buffer = redirected;
	struct arena *const outer_arena = arena_enter(NULL);

	arena_enter(outer_arena);
	catcher = &here;
	if (setjmp(here) == 0) {
		work(context);
		caught = NULL;
	}
	catcher = outer_catcher;
	redirected = outer_buffer;
	arena_enter(outer_arena);
	return caught;
}

void notice(const char *format, ...)
{
	va_list arguments;

	if (silent)
		return;
	va_start(arguments, format);
	const char *message = text_vformat(format, arguments);

	va_end(arguments);
	for (size_t i = 0; i < printed.count; i++)
		if (same_text(printed.messages[i], message))
			return;
	complain(message);
	if (!printed.arena)
		printed.arena = arena_create();
	IN_ARENA(printed.arena);

	*APPEND(printed.messages, printed.count) = text_copy(message, strlen(message));
}

void notice_forget(void)
{
	arena_destroy(printed.arena);
	printed = (struct printed_notices){0};
}

void notice_silence(void)
{
	silent = true;
}
