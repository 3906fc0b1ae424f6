#include "client/render/figures.h"

#include <inttypes.h>
#include <math.h>

#include "client/base/memory.h"

static double magnitude(double number)
{
	return number < 0 ? -number : number;
}

/* printf is slow with doubles, and most figures in a long table are whole, or zero. */
static char *fixed_point(double number, int decimals)
{
	if (number > 0 ? number >= 1e15 || number != (double)(uint64_t)number
		       : number != 0 || signbit(number))
		return text_format("%.*f", decimals, number);
	return text_format("%" PRIu64 "%.*s", (uint64_t)number, decimals ? decimals + 1 : 0,
			   ".000000");
}

static const char *grouped(double number, int decimals, bool with_plus)
{
	const char *digits = fixed_point(magnitude(number), decimals);
	bool is_zero = digits[strspn(digits, "0.")] == '\0';
	size_t whole = strspn(digits, "0123456789");
	struct builder text = {0};

	if (!is_zero && (number < 0 || with_plus))
		builder_put(&text, number < 0 ? "-" : "+");
	for (size_t i = 0; i < whole; i++) {
		if (i && (whole - i) % 3 == 0)
			builder_put(&text, ",");
		builder_add(&text, digits + i, 1);
	}
	builder_put(&text, digits + whole);
	return builder_text(&text);
}

static int decimals_for_three_digits(double number)
{
	if (number >= 100 || number == (int)number)
		return 0;
	return number < 1 ? 3 : number < 10 ? 2 : 1;
}

struct scale scale_for(const char *unit, double largest)
{
	static const char *const times[] = {" ns", " us", " ms", " s", NULL};
	static const char *const counts[] = {"", " K", " M", " G", " T", " P", NULL};
	static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
	bool is_time = same_text(unit, "ns"), is_size = same_text(unit, "bytes");
	const char *const *suffix = is_time ? times : is_size ? sizes : counts;
	double divisor = 1;

	largest = magnitude(largest);
	if (largest < (is_time || is_size ? 1e4 : 1e7))
		return (struct scale){1, decimals_for_three_digits(largest), *suffix};
	for (; suffix[1] && largest / divisor >= 1e4; suffix++)
		divisor *= is_size ? 1024 : 1000;
	return (struct scale){divisor, largest / divisor < 100 ? 2 : 1, *suffix};
}

const char *unit_title(const char *unit)
{
	return same_text(unit, "ns") ? "Time" : same_text(unit, "bytes") ? "Bytes" : "Events";
}

const char *figure_scaled(struct scale scale, double amount)
{
	return text_format("%s%s", grouped(amount / scale.divisor, scale.decimals, false),
			   scale.suffix);
}

const char *figure_change(struct scale scale, double change)
{
	return text_format("%s%s", grouped(change / scale.divisor, scale.decimals, true),
			   scale.suffix);
}

const char *figure_count(double count)
{
	return grouped(count, 0, false);
}

const char *figure_plural(double count, const char *noun)
{
	return text_format("%s %s%s", figure_count(count), noun, count == 1 ? "" : "s");
}

const char *figure_duration(double seconds)
{
	if (seconds < 1)
		return figure_scaled(scale_for("ns", seconds * 1e9), seconds * 1e9);
	if (seconds < 120)
		return text_format("%.2f s", seconds);
	unsigned long whole = (unsigned long)LESSER(seconds, 1e15);

	if (whole < 3600)
		return text_format("%lu min %lu s", whole / 60, whole % 60);
	if (whole < 86400)
		return text_format("%lu h %lu min", whole / 3600, whole / 60 % 60);
	return text_format("%lu d %lu h", whole / 86400, whole / 3600 % 24);
}

const char *figure_bytes(double bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	size_t unit = 0;

	for (; unit + 1 < COUNT_OF(units) && bytes >= 1024; unit++)
		bytes /= 1024;
	return text_format("%.*f %s", unit > 0, bytes, units[unit]);
}

const char *figure_share(double percent)
{
	return text_format("%s%%", fixed_point(percent, 2));
}

const char *figure_points(double points)
{
	return grouped(points, 2, true);
}

const char *figure_growth(double ratio)
{
	if (ratio >= 10)
		return text_format("%sx", grouped(ratio, ratio < 100, false));
	return text_format("%s%%", grouped((ratio - 1) * 100, 1, true));
}

const char *figure_bare(double number)
{
	char *text = fixed_point(number, 6);
	size_t length = strlen(text);

	while (text[length - 1] == '0')
		length--;
	text[length - (text[length - 1] == '.')] = '\0';
	return same_text(text, "-0") ? "0" : text;
}
