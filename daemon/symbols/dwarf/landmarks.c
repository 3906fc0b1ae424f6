#include "symbols/dwarf/landmarks.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/job.h"
#include "base/path.h"
#include "symbols/dwarf/units.h"

enum {
	/* A header can be in thousands of units, which mostly say the same of it. */
	MOST_UNITS_OF_A_FILE = 8,
	MOST_COLUMNS = 1 << 20,
	/* Roughly what a line program takes for each place that it names. */
	PROGRAM_BYTES_A_PLACE = 12,
};

/* What one unit says of one file. */
struct file_part {
	const struct source_file *file;
	bool is_wanted;
	landmark_vec marks;
};

struct unit_landmarks {
	struct pool *pool;
	struct idmap part_of_file;
	VEC(struct file_part) parts;
};

struct line_reading {
	struct units *units;
	struct unit *unit;
	struct unit_landmarks *all;
	struct idmap seen;
	uint64_t last_file; /* the number in the last row, which most rows share */
	struct file_part *last_part;
};

/* NULL if the file's landmarks are of no use. */
static struct file_part *part_of(struct unit_landmarks *all, const struct source_file *file)
{
	if (!file)
		return NULL;
	uint32_t id =
		idmap_get_or_put(&all->part_of_file, (uintptr_t)file, (uint32_t)all->parts.count);

	if (id == all->parts.count)
		vec_push(all->pool, &all->parts,
			 (struct file_part){file, !path_is_of_system(file->path), {0}});
	return all->parts.items[id].is_wanted ? &all->parts.items[id] : NULL;
}

static struct landmark landmark_at(uint32_t line, uint64_t column)
{
	return (struct landmark){.line = line,
				 .column = column < MOST_COLUMNS ? column & (MOST_COLUMNS - 1) : 0};
}

static void add_code(void *context, struct line_table_row row, uint64_t column)
{
	struct line_reading *reading = context;

	if (row.file != reading->last_file) {
		reading->last_part =
			part_of(reading->all, unit_file(reading->units, reading->unit, row.file));
		reading->last_file = row.file;
	}
	struct file_part *part = reading->last_part;
	uint32_t fresh = (uint32_t)reading->seen.count;

	if (part && row.line &&
	    idmap_get_or_put(&reading->seen, pack_ids(row.line, row.file) ^ column << 16, fresh) ==
		    fresh)
		vec_push(reading->all->pool, &part->marks, landmark_at(row.line, column));
}

/* Go numbers what has no name of its own, as in `sync.init.0`, `main.run.func1` and
 * `main.run-range1`. */
static bool is_numbered_by_go(const char *name)
{
	static const char *const kinds[] = {".", ".func", ".gowrap", ".deferwrap", "-range"};
	size_t length = strlen(name);

	while (length && isdigit((unsigned char)name[length - 1]))
		length--;
	for (size_t i = 0; name[length] && i < COUNT_OF(kinds); i++)
		if (length >= strlen(kinds[i]) &&
		    starts_with(name + length - strlen(kinds[i]), kinds[i]))
			return true;
	return false;
}

/* What compilers make up, such as `__va_list_tag` and `{closure#0}`, is put on any line. */
static bool is_made_up(Dwarf_Die die)
{
	const char *name = die_name(die);

	return (name &&
		(starts_with(name, "__") || strchr("{<.", *name) || is_numbered_by_go(name))) ||
	       die_seek(&die, DW_AT_artificial);
}

static void add_name(struct units *units, struct unit_landmarks *all, Dwarf_Die *die)
{
	struct source_place place = units_declared_at(units, *die);
	struct file_part *part = place.line ? part_of(all, place.file) : NULL;

	if (!part)
		return;
	struct landmark mark = landmark_at(place.line, die_number(die, DW_AT_decl_column, 0));

	mark.name = die_name(*die);
	mark.is_function = dwarf_tag(die) == DW_TAG_subprogram;
	if (mark.name)
		vec_push(all->pool, &part->marks, mark);
}

/* The inside of functions is most of a unit, and the line table speaks for it. */
static void add_names(struct units *units, struct unit *unit, struct unit_landmarks *all)
{
	struct die_walk walk = unit_walk(units, unit, unit->content);
	size_t steps = 0;

	for (bool descend = true; die_walk_next(&walk, descend);) {
		int tag = walk.layout->tag;
		bool is_class = tag_is_class(tag);
		bool is_named = (is_class || tag == DW_TAG_subprogram || tag == DW_TAG_variable ||
				 tag == DW_TAG_member || tag == DW_TAG_typedef) &&
				dwarf_hasattr(&walk.die, DW_AT_decl_line);

		job_poll_at(++steps);
		descend = tag == DW_TAG_namespace || (is_class && !is_made_up(walk.die));
		if (is_named && !is_made_up(walk.die))
			add_name(units, all, &walk.die);
	}
}

static const struct unit_landmarks *read_unit(struct units *units, struct unit *unit)
{
	if (unit->landmarks)
		return unit->landmarks;
	const struct line_header *header = unit_header(units, unit);

	unit_outline(units, unit); /* which finds the content of a split unit */
	SCRATCH_POOL(scratch, units->pool);
	SCRATCH_POOL(pool, units->pool);
	struct unit_landmarks *all = pool_new(pool, struct unit_landmarks);
	struct line_reading reading = {
		units, unit, all, {.pool = scratch}, .last_file = UINT64_MAX};

	all->pool = all->part_of_file.pool = pool;
	idmap_reserve(&reading.seen, cursor_left(&header->program) / PROGRAM_BYTES_A_PLACE);
	line_table_visit(header, add_code, &reading);
	add_names(units, unit, all);
	pool = NULL;
	unit->landmarks = all;
	return all;
}

/* Those that samples have led to, and the file's own; failing both, any one. */
static size_t choose_units(const struct file_users *users, const struct source_file *file,
			   struct unit **out)
{
	size_t count = 0;

	vec_each (unit, &users->units) {
		bool is_its_own =
			(*unit)->name && same_text(base_name((*unit)->name), base_name(file->path));

		if (count < MOST_UNITS_OF_A_FILE && (is_its_own || (*unit)->lines))
			out[count++] = *unit;
	}
	if (!count && users->units.count)
		out[count++] = users->units.items[0];
	return count;
}

/* `seen` is NULL if this is the only part, which has no repeats of its own. */
static void merge_part(struct pool *pool, const struct file_part *part, struct idmap *seen,
		       struct landmarks *out)
{
	vec_each (mark, &part->marks) {
		uint64_t key =
			hash_words(pack_ids(mark->line, mark->column), hash_text(mark->name, 0));
		uint32_t fresh = seen ? (uint32_t)seen->count : 0;

		if (seen && idmap_get_or_put(seen, key, fresh) != fresh)
			continue;
		vec_push(pool, mark->name ? &out->names : &out->code, *mark);
		out->hash += key;
	}
}

static int by_line(const void *a, const void *b)
{
	return COMPARE(((const struct landmark *)a)->line, ((const struct landmark *)b)->line);
}

/* NO_ID for a file of no unit. */
static uint32_t id_of(struct units *units, const struct source_file *file)
{
	return interner_find(&units->paths, file->path, strlen(file->path));
}

struct landmarks *landmarks_of_file(struct units *units, const struct source_file *file)
{
	static struct landmarks none;
	uint32_t id = id_of(units, file);

	if (id == NO_ID || units->users.items[id].landmarks)
		return id == NO_ID ? &none : units->users.items[id].landmarks;
	SCRATCH_POOL(scratch, units->pool);
	struct unit *chosen[MOST_UNITS_OF_A_FILE];
	size_t count = choose_units(&units->users.items[id], file, chosen);
	struct idmap seen = {.pool = scratch};
	struct landmarks *found = pool_new(units->pool, struct landmarks);

	for (size_t i = 0; i < count; i++) {
		const struct unit_landmarks *all = read_unit(units, chosen[i]);
		uint32_t part = idmap_get(&all->part_of_file, (uintptr_t)file);

		if (part != NO_ID)
			merge_part(units->pool, &all->parts.items[part], count > 1 ? &seen : NULL,
				   found);
	}
	vec_sort(&found->names, by_line);
	units->users.items[id].landmarks = found;
	return found;
}

const source_file_vec *landmarks_companions(struct units *units, const struct source_file *file)
{
	static const source_file_vec none;
	uint32_t id = id_of(units, file);

	if (id == NO_ID || units->users.items[id].companions)
		return id == NO_ID ? &none : units->users.items[id].companions;
	SCRATCH_POOL(scratch, units->pool);
	struct unit *chosen[MOST_UNITS_OF_A_FILE];
	size_t count = choose_units(&units->users.items[id], file, chosen);
	struct idmap seen = {.pool = scratch};
	source_file_vec *found = pool_new(units->pool, source_file_vec);

	for (size_t i = 0; i < count; i++) {
		job_poll();
		for (size_t n = 0; n < unit_header(units, chosen[i])->files.count; n++) {
			const struct source_file *other = unit_file(units, chosen[i], n);
			uint32_t fresh = (uint32_t)seen.count;

			if (other && idmap_get_or_put(&seen, (uintptr_t)other, fresh) == fresh &&
			    !path_is_of_system(other->path))
				vec_push(units->pool, found, other);
		}
	}
	units->users.items[id].companions = found;
	return found;
}
