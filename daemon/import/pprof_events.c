/* Makes an event of each sample type of a pprof file, and finds how many samples are behind it. */
#include <math.h>

#include "base/buffer.h"
#include "base/job.h"
#include "import/pprof_file.h"

/* A sample type, with the values that the samples have for it. */
struct pprof_column {
	const char *name;
	enum event_unit unit;
	uint64_t factor; /* from the file's unit to ours */
	const int64_t *values;
	size_t stride;
};

/* What gives the number of samples behind a value. With none of these, it is unknown. */
struct pprof_counting {
	const struct pprof_column *samples;
	/* A heap profile has one sample for each `interval` bytes, and scales them up. */
	const struct pprof_column *objects, *bytes;
	double interval;
};

struct pprof_columns {
	const struct pprof_file *file;
	const struct pprof_rows *rows;
	struct pprof_column *all, period;
};

static uint64_t value_at(const struct pprof_column *column, size_t row)
{
	return (uint64_t)column->values[row * column->stride];
}

static struct pprof_column read_type(const struct pprof_file *file, struct cursor message)
{
	static const struct {
		const char *name, *symbol;
		enum event_unit unit;
		uint64_t factor;
	} units[] = {{"nanosecond", "ns", UNIT_NANOSECONDS, 1},
		     {"microsecond", "us", UNIT_NANOSECONDS, 1000},
		     {"millisecond", "ms", UNIT_NANOSECONDS, 1000000},
		     {"second", "s", UNIT_NANOSECONDS, NS_PER_SECOND},
		     {"byte", "b", UNIT_BYTES, 1},
		     {"kilobyte", "kb", UNIT_BYTES, 1 << 10},
		     {"megabyte", "mb", UNIT_BYTES, 1 << 20}};
	uint64_t fields[VALUE_TYPE_UNIT + 1];

	pprof_numbers(file, message, fields, COUNT_OF(fields));
	const char *name = pprof_text(file, fields[VALUE_TYPE_NAME]);
	const char *unit = pprof_text(file, fields[VALUE_TYPE_UNIT]);
	struct pprof_column column = {name ? name : "samples", UNIT_EVENTS, 1, NULL, 0};

	for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
		if (strncasecmp(unit, units[i].name, strlen(units[i].name)) != 0 &&
		    strcasecmp(unit, units[i].symbol) != 0)
			continue;
		column.unit = units[i].unit;
		column.factor = units[i].factor;
	}
	return column;
}

static const struct pprof_column *find_column(const struct pprof_columns *columns,
					      const char *prefix, size_t length, const char *rest)
{
	for (size_t i = 0; i < columns->rows->types; i++) {
		const char *name = columns->all[i].name;

		if (strncmp(name, prefix, length) == 0 && same_text(name + length, rest))
			return &columns->all[i];
	}
	return NULL;
}

static bool counts_samples(const struct pprof_column *column)
{
	return column->unit == UNIT_EVENTS &&
	       (same_text(column->name, "samples") || same_text(column->name, "sample"));
}

/* Whether it has the number of the things that another column has the cost of. */
static bool counts_for_another(const struct pprof_columns *columns,
			       const struct pprof_column *column)
{
	return columns->rows->types > 1 && column->unit == UNIT_EVENTS &&
	       (counts_samples(column) || ends_with(column->name, "objects") ||
		same_text(column->name, "contentions"));
}

static struct pprof_counting counting_of(const struct pprof_columns *columns,
					 const struct pprof_column *column)
{
	const char *name = column->name, *mark = strrchr(name, '_');
	size_t prefix = mark ? (size_t)(mark + 1 - name) : 0;
	const struct pprof_column *objects = find_column(columns, name, prefix, "objects");
	const struct pprof_column *bytes = find_column(columns, name, prefix, "space");
	uint64_t period = columns->file->period;

	if (objects && bytes && (column == objects || column == bytes) &&
	    columns->period.unit == UNIT_BYTES && (int64_t)period > 1)
		return (struct pprof_counting){
			.objects = objects, .bytes = bytes, .interval = (double)period};
	for (size_t i = 0; i < columns->rows->types; i++)
		if (counts_samples(&columns->all[i]))
			return (struct pprof_counting){.samples = &columns->all[i]};
	return (struct pprof_counting){0};
}

/* 0 if it is unknown. */
static uint64_t count_samples(const struct pprof_counting *counting, size_t row)
{
	if (counting->samples)
		return value_at(counting->samples, row);
	if (!counting->objects)
		return 0;
	double objects = fmax((double)(int64_t)value_at(counting->objects, row), 1);
	double size = (double)(int64_t)value_at(counting->bytes, row) / objects;

	/* An object of this size is sampled with the chance 1 - exp(-size / interval). */
	return (uint64_t)fmax(round(objects * -expm1(-size / counting->interval)), 1);
}

static struct imported_event traits_of(const struct pprof_columns *columns,
				       const struct pprof_column *column)
{
	const char *name = column->name;

	return (struct imported_event){
		.unit = column->unit,
		.is_cpu_time = column->unit == UNIT_NANOSECONDS &&
			       (same_text(name, "cpu") || same_text(name, "cpu-time")),
		.is_a_count = counts_for_another(columns, column),
		.is_a_level = starts_with(name, "inuse_") || starts_with(name, "goroutine") ||
			      starts_with(name, "thread") || same_text(name, "space") ||
			      same_text(name, "objects")};
}

static struct error *add_event(const struct pprof_columns *columns,
			       const struct pprof_column *column)
{
	struct import_builder *builder = columns->file->builder;
	const struct pprof_rows *rows = columns->rows;
	struct pprof_counting counting = counting_of(columns, column);
	struct import_event event = {pool_strdup(builder->pool, column->name),
				     .traits = traits_of(columns, column)};
	int64_t total = 0;

	for (size_t row = 0; row < rows->count; row++) {
		uint64_t value = value_at(column, row);

		job_poll_at(row);
		if (!value)
			continue;
		uint64_t samples = count_samples(&counting, row);

		if (__builtin_mul_overflow(value, column->factor, &value) ||
		    __builtin_add_overflow(total, value, &total))
			return error_new(ERROR_CORRUPT,
					 "the values of %s in %s add up to more than 63 bits hold",
					 column->name, builder->path);
		event.traits.lacks_sample_counts |= !samples || samples > UINT32_MAX;
		vec_push(builder->scratch, &event.sums,
			 (struct import_sum){rows->stacks[row], rows->tasks[row], (uint32_t)samples,
					     value});
	}
	/* Stores of profiles give the time alone, and not always its true period. */
	if (!counting.samples && column->unit == UNIT_NANOSECONDS &&
	    columns->period.unit == UNIT_NANOSECONDS)
		import_count_samples(&event,
				     columns->file->period > 1
					     ? columns->file->period * columns->period.factor
					     : 0);
	vec_push(builder->scratch, &builder->import->events, event);
	return NULL;
}

static bool has_negative_value(const struct pprof_column *column, size_t rows)
{
	for (size_t row = 0; row < rows; row++)
		if ((int64_t)value_at(column, row) < 0)
			return true;
	return false;
}

/* The one that the file names, or else the last; but a cost rather than its count of samples. */
static size_t default_column(const struct pprof_columns *columns)
{
	const char *name = pprof_text(columns->file, columns->file->default_type);
	const struct pprof_column *named = name ? find_column(columns, "", 0, name) : NULL;
	size_t last = columns->rows->types - 1;

	if (named && !counts_samples(named))
		return (size_t)(named - columns->all);
	return last && counts_samples(&columns->all[last]) ? last - 1 : last;
}

struct error *pprof_add_events(const struct pprof_file *file, const struct pprof_rows *rows)
{
	struct import_builder *builder = file->builder;
	struct pprof_columns columns = {
		file, rows, pool_new_array(builder->scratch, struct pprof_column, rows->types),
		read_type(file, file->period_type)};
	struct buffer negative = {.pool = builder->scratch};

	for (size_t i = 0; i < rows->types; i++) {
		columns.all[i] = read_type(file, file->sample_types.items[i]);
		columns.all[i].values = rows->count ? rows->values + i : NULL;
		columns.all[i].stride = rows->types;
	}
	size_t first = default_column(&columns);

	/* Backwards from the default, because a cost follows its count. */
	for (size_t i = 0; i < rows->types; i++) {
		const struct pprof_column *column =
			&columns.all[(first + rows->types - i) % rows->types];

		if (has_negative_value(column, rows->count))
			buffer_printf(&negative, "%s%s", negative.count ? " and " : "",
				      column->name);
		else
			TRY(add_event(&columns, column));
	}
	if (!builder->import->events.count)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s has negative values, and so is the difference of two profiles; "
			"name those two instead",
			builder->path);
	if (negative.count)
		builder->import->left_out =
			pool_printf(builder->pool,
				    "it has negative values for %s, as a difference of two "
				    "profiles does. To see "
				    "those, compare two profiles that are no differences",
				    buffer_text(&negative));
	return NULL;
}
