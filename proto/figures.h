/* The notes in which a recording keeps what its program printed of its own speed. */
#pragma once

/*
 * One line for each time that a benchmark was measured: "KIND FIRST LAST COST NAME". KIND is a
 * letter of `enum figure_kind`. FIRST and LAST are times of the recording, in nanoseconds, and are
 * equal if it is not known when the benchmark ran.
 */
#define NOTE_FIGURES "benchmarks"
/*
 * Times and rates that a program printed, if no harness was read and no option asked for them. One
 * line for each: "KIND VALUE PATTERN<tab>LINE". KIND is `t` for a time in nanoseconds and `r` for a
 * rate. PATTERN is what --cost or --rate would need to read it, and LINE is the line as printed.
 */
#define NOTE_SIGHTINGS "printed"

enum figure_kind {
	/* Elapsed time over units, and so with the time for which the machine ran other programs.
	 */
	FIGURE_MEAN = 'm',
	/* A time that may have been cleaned of disturbances, such as a median. */
	FIGURE_TIME = 't',
	/* A cost that is printed with no unit of time. */
	FIGURE_COUNT = 'c',
	/* The time between two requests of a load. The recording is of the server. */
	FIGURE_REQUEST = 'r',
	/* The length of a load that prints no rate. The recording is of the server. */
	FIGURE_LOAD = 'l',
};
