/* Numbers for people to read. */
#pragma once

#include "base/common.h"

/* One unit for a column of amounts, so that their digits line up. */
struct scale {
	double divisor;
	int decimals;
	const char *suffix;
};

/* `unit` is that of a side: "ns" gives time, "bytes" a size, and anything else a count. */
struct scale scale_for(const char *unit, double largest);
/* The title of a column of amounts in that unit. */
const char *unit_title(const char *unit);
const char *figure_scaled(struct scale scale, double amount);
/* As figure_scaled, with a sign unless the change is 0. */
const char *figure_change(struct scale scale, double change);

/* 1,234,567 */
const char *figure_count(double count);
/* "1 row", "1,200 rows" */
const char *figure_plural(double count, const char *noun);
/* 1.52 s, 3 h 20 min */
const char *figure_duration(double seconds);
/* 1.5 MiB */
const char *figure_bytes(double bytes);
/* 12.34% */
const char *figure_share(double percent);
/* A change of share: +1.20 */
const char *figure_points(double points);
/* A ratio as growth: +32.2%, -50.0%, 12.5x */
const char *figure_growth(double ratio);
/* For programs: all the digits that count, and no commas. */
const char *figure_bare(double number);
