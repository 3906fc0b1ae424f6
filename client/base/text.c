#include "client/base/text.h"

#include <ctype.h>
#include <locale.h>
#include <wchar.h>

#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)

uint32_t text_next(const char **at)
{
	static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)(*at)++;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return NOT_UTF8;
	size_t more = 1U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t character = bytes[0] & (0x3fU >> more);

	for (size_t i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return NOT_UTF8;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < least[more] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
		return NOT_UTF8;
	*at += more;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) || character == 0x61c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* How many bytes at the start are printable ASCII, as nearly all are. */
static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

const char *text_safe(const char *text)
{
	struct builder safe = {0};
	const char *plain = text;

	for (const char *at = text + plain_length(text); *at;) {
		const char *start = at;
		uint32_t character = text_next(&at);

		if (character != NOT_UTF8 && !text_is_control(character))
			continue;
		builder_add(&safe, plain, (size_t)(start - plain));
		builder_put(&safe, at - start == 1 ? text_format("\\x%02x", (unsigned char)*start)
						   : text_format("\\u%04x", character));
		plain = at;
	}
	if (plain == text)
		return text;
	builder_put(&safe, plain);
	return builder_text(&safe);
}

const char *text_markdown(const char *text)
{
	struct builder escaped = {0};

	for (const char *at = text_safe(text); *at; at++) {
		if (strchr("\\`*_[]<>|~&#$@!", *at))
			builder_put(&escaped, "\\");
		builder_add(&escaped, at, 1);
		/* No backslash keeps these from becoming a mention or a link, but a break does. */
		if ((strchr("@#", *at) && isalnum((unsigned char)at[1])) ||
		    starts_with(at, "://") || starts_with(at, "www."))
			builder_put(&escaped, "<!---->");
	}
	return builder_text(&escaped);
}

const char *text_expand_tabs(const char *text)
{
	struct builder expanded = {0};

	for (const char *tab; (tab = strchr(text, '\t')); text = tab + 1) {
		const char *piece = text_safe(text_copy(text, (size_t)(tab - text)));

		builder_put(&expanded, piece);
		builder_add(&expanded, "        ", 8 - text_width(piece) % 8);
	}
	builder_put(&expanded, text);
	return builder_text(&expanded);
}

static size_t character_width(uint32_t character)
{
	static bool have_locale;

	if (character < 0x300 || character == NOT_UTF8)
		return 1;
	/* Loading a locale takes time, and most output never needs it. */
	if (!have_locale && !setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	have_locale = true;
	int width = wcwidth((wchar_t)character);

	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
	size_t width = plain_length(text);

	for (text += width; *text;)
		width += character_width(text_next(&text));
	return width;
}

static const char *head(const char *text, size_t width)
{
	const char *end = text;
	size_t used = 0;

	for (const char *at = text; *at; end = at) {
		used += character_width(text_next(&at));
		if (used > width)
			break;
	}
	return text_copy(text, (size_t)(end - text));
}

static const char *tail(const char *text, size_t width)
{
	for (size_t left = text_width(text); left > width;)
		left -= character_width(text_next(&text));
	return text;
}

/* Keeps about `start_percent` of the width from the start, and the rest from the end. */
static const char *cut(const char *text, size_t width, size_t start_percent)
{
	if (text_width(text) <= width)
		return text;
	if (width <= ELLIPSIS_WIDTH)
		return head(text, width);
	size_t kept = width - ELLIPSIS_WIDTH, start = kept * start_percent / 100;

	return text_format("%s" ELLIPSIS "%s", head(text, start), tail(text, kept - start));
}

const char *text_cut_end(const char *text, size_t width)
{
	return cut(text, width, 100);
}

const char *text_cut_start(const char *text, size_t width)
{
	return cut(text, width, 0);
}

const char *text_cut_middle(const char *text, size_t width)
{
	return cut(text, width, 50);
}

const char *text_cut_pair(const char *text, size_t width,
			  const char *(*cut_half)(const char *text, size_t width))
{
	const char *arrow = strstr(text, ARROW);

	if (!arrow || text_width(text) <= width)
		return cut_half(text, width);
	const char *new = arrow + strlen(ARROW);

	if (width < 3 * strlen(ARROW))
		return cut_half(new, width);
	size_t room = width - strlen(ARROW);
	size_t new_width = text_width(cut_half(new, room - room / 3));
	const char *old = cut_half(text_copy(text, (size_t)(arrow - text)), room - new_width);

	return text_format("%s" ARROW "%s", old, cut_half(new, room - text_width(old)));
}
