#include "query/suite/figures.h"

#include "base/job.h"
#include "perfdata/notes.h"

/* Sums and quotients of figures within these limits stay finite. */
#define LEAST_FIGURE 1e-12
#define GREATEST_FIGURE 1e18

static bool is_usable(double figure)
{
	return figure >= LEAST_FIGURE && figure <= GREATEST_FIGURE;
}

static bool read_figure(char *line, struct figure *out)
{
	static const char kinds[] = {FIGURE_MEAN, FIGURE_TIME, FIGURE_COUNT, FIGURE_REQUEST,
				     FIGURE_LOAD};
	char *at = line + 1;

	if (!memchr(kinds, *line, sizeof(kinds)))
		return false;
	out->kind = (enum figure_kind)line[0];
	out->time.first = strtoull(at, &at, 10);
	out->time.last = strtoull(at, &at, 10);
	out->cost = strtod(at, &at);
	out->name = at + 1;
	return *at == ' ' && is_usable(out->cost) && out->time.first <= out->time.last;
}

/* A suite can have thousands of lines, so only those that are wanted are copied. */
figure_vec figures_of(struct pool *pool, const struct profile *profile, const char *name)
{
	const char *line = header_note(&profile->header, NOTE_FIGURES);
	size_t name_length = name ? strlen(name) : 0;
	figure_vec figures = {0};
	struct figure figure;

	job_poll();
	for (const char *end; line && *line; line = end + (*end != '\0')) {
		end = strchrnul(line, '\n');
		size_t length = (size_t)(end - line);

		if (name &&
		    (length <= name_length || memcmp(end - name_length, name, name_length) != 0))
			continue;
		if (read_figure(pool_strndup(pool, line, length), &figure) &&
		    (!name || same_text(figure.name, name)))
			vec_push(pool, &figures, figure);
	}
	return figures;
}

static void add_name(struct pool *pool, text_vec *names, const char *name)
{
	job_poll();
	vec_each (known, names)
		if (same_text(*known, name))
			return;
	vec_push(pool, names, name);
}

text_vec figures_names(struct pool *pool, const struct query_request *request)
{
	text_vec names = {0};

	vec_each (side, &request->sides)
		for (size_t run = 0; run < side->paths.count; run++) {
			figure_vec figures = figures_of(pool, side->profiles[run], NULL);

			vec_each (figure, &figures)
				add_name(pool, &names, figure->name);
		}
	return names;
}

size_t figures_count_runs(struct pool *pool, const struct side_request *side, const char *name)
{
	SCRATCH_POOL(scratch, pool);
	size_t count = 0;

	for (size_t run = 0; run < side->paths.count; run++)
		count += figures_of(scratch, side->profiles[run], name).count > 0;
	return count;
}

sighting_vec sightings_of(struct pool *pool, const struct profile *profile)
{
	char *rest = pool_strdup(pool, header_note(&profile->header, NOTE_SIGHTINGS));
	sighting_vec sightings = {0};

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *at = line + 1;
		struct sighting sighting = {*line == 'r', .value = strtod(at, &at)};

		if (*at++ != ' ' || !is_usable(sighting.value))
			continue;
		sighting.pattern = strsep(&at, "\t");
		sighting.line = at;
		if (sighting.line)
			vec_push(pool, &sightings, sighting);
	}
	return sightings;
}
