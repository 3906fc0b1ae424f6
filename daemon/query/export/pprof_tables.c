#include "query/export/pprof_tables.h"

#include "base/utf8.h"
#include "import/pprof_fields.h"
#include "query/export/frame_names.h"
#include "query/export/protobuf.h"

/* Every mapping starts at 0, so that an address is the frame's offset, whatever the process. */
struct pprof_mapping {
	uint32_t file, build_id; /* strings */
	uint64_t last_address;
	uint32_t main_side; /* 1 + its last side if it looks like a program, else 0 */
	bool has_lines;
};

struct pprof_tables {
	struct query *query;
	struct buffer *profile;
	struct interner strings;
	VEC(struct pprof_mapping) mappings;
	/* Ids count from 1. */
	struct idmap mapping_ids, function_ids;
	uint32_t **location_ids; /* by run, then by frame; 0 until it is added */
	uint32_t location_count;
	struct buffer location, part;
};

struct pprof_tables *pprof_tables_create(struct query *query, struct buffer *profile)
{
	struct pool *pool = query->pool;
	struct pprof_tables *tables = pool_new(pool, struct pprof_tables);

	*tables = (struct pprof_tables){.query = query,
					.profile = profile,
					.strings = interner_in(pool),
					.mapping_ids.pool = pool,
					.function_ids.pool = pool,
					.location_ids =
						pool_new_array(pool, uint32_t *, query->run_count),
					.location.pool = pool,
					.part.pool = pool};
	for (uint32_t run = 0; run < query->run_count; run++)
		tables->location_ids[run] =
			pool_new_array(pool, uint32_t, query->runs[run].index->frames.count);
	pprof_tables_string(tables, ""); /* the format wants it first */
	return tables;
}

uint32_t pprof_tables_string(struct pprof_tables *tables, const char *text)
{
	return interner_add_text(&tables->strings, text ? text : "");
}

static uint32_t mapping_id(struct pprof_tables *tables, const struct run *run, uint32_t dso_id)
{
	const struct dso *dso = profile_dso(run->profile, dso_id);
	const struct binary *binary = run->dsos[dso_id].binding->binary;
	const struct build_id *build_id =
		binary && !dso->code.build_id.size ? binary_build_id(binary) : &dso->code.build_id;
	struct pprof_mapping mapping = {
		.file = pprof_tables_string(tables, dso->code.path ? dso->code.path : dso->name),
		.build_id = pprof_tables_string(tables, build_id_format(build_id).text)};
	uint32_t id =
		idmap_get_or_put(&tables->mapping_ids, pack_ids(mapping.file, mapping.build_id),
				 (uint32_t)tables->mappings.count + 1);

	if (id > tables->mappings.count)
		vec_push(tables->query->pool, &tables->mappings, mapping);
	if (dso_is_program(dso) && !strstr(dso->name, ".so"))
		tables->mappings.items[id - 1].main_side = run->side + 1;
	return id;
}

/* pprof demangles and shortens a name that equals the system's, which would merge overloads. */
static const char *system_name(const struct function_member *member, const char *name)
{
	const char *linkage_name =
		member->entry->symbol == NO_ID
			? member->entry->name
			: binary_symbol(member->binary, member->entry->symbol)->linkage_name;

	return same_text(linkage_name, name) ? NULL : linkage_name;
}

/* A line of pprof has no file of its own, so a function is there once for each of its files. */
static uint32_t function_id(struct pprof_tables *tables, uint32_t function, uint32_t file)
{
	uint32_t fresh = (uint32_t)tables->function_ids.count + 1;
	uint32_t id = idmap_get_or_put(&tables->function_ids, pack_ids(function, file), fresh);

	if (id != fresh)
		return id;
	const struct function_member *member = pairs_last_function(tables->query, function);
	const char *name = frame_names_function(tables->query, function);
	struct buffer *part = &tables->part;

	protobuf_number(part, FUNCTION_ID, id);
	protobuf_number(part, FUNCTION_NAME, pprof_tables_string(tables, name));
	protobuf_number(part, FUNCTION_SYSTEM_NAME,
			pprof_tables_string(tables, system_name(member, name)));
	if (file != NO_ID)
		protobuf_number(part, FUNCTION_FILE,
				pprof_tables_string(tables, frame_names_path(tables->query, file)));
	if (member->entry->function)
		protobuf_number(part, FUNCTION_START_LINE, member->entry->function->line);
	protobuf_nest(tables->profile, PROFILE_FUNCTION, part);
	return id;
}

/* In the file that frame_names_path() names; 0 if the line is gone from it. */
static uint32_t line_number(const struct query *query, const struct line_pair *line)
{
	uint32_t side = pairs_last_side_of_file(query, line->file);

	return line->sides[side] == NO_ID ? 0 : line->sides[side];
}

/* Returns whether the level has a line. */
static bool add_line(struct pprof_tables *tables, const struct run_dso *dso, struct level level)
{
	uint32_t line_id =
		dso->lines && level.position != NO_ID ? dso->lines[level.position] : NO_ID;
	const struct line_pair *line =
		line_id == NO_ID ? NULL : &tables->query->pairs.lines.items[line_id];
	uint32_t function =
		function_id(tables, dso->functions[level.entry], line ? line->file : NO_ID);

	protobuf_number(&tables->part, LINE_FUNCTION, function);
	protobuf_number(&tables->part, LINE_NUMBER, line ? line_number(tables->query, line) : 0);
	protobuf_nest(&tables->location, LOCATION_LINE, &tables->part);
	return line != NULL;
}

static uint32_t add_location(struct pprof_tables *tables, const struct run *run,
			     const struct frame *frame)
{
	const struct run_dso *dso = &run->dsos[frame->dso];
	const uint32_t *first_level = &dso->names->first_level[frame->rank];
	uint32_t id = mapping_id(tables, run, frame->dso);
	struct pprof_mapping *mapping = &tables->mappings.items[id - 1];

	mapping->last_address = GREATER(mapping->last_address, frame->offset);
	protobuf_number(&tables->location, LOCATION_ID, ++tables->location_count);
	protobuf_number(&tables->location, LOCATION_MAPPING, id);
	protobuf_number(&tables->location, LOCATION_ADDRESS, frame->offset);
	for (uint32_t level = first_level[0]; level < first_level[1]; level++)
		mapping->has_lines |= add_line(tables, dso, dso->names->levels.items[level]);
	protobuf_nest(tables->profile, PROFILE_LOCATION, &tables->location);
	return tables->location_count;
}

uint32_t pprof_tables_location(struct pprof_tables *tables, const struct run *run, uint32_t frame)
{
	uint32_t *id = &tables->location_ids[run - tables->query->runs][frame];

	if (!*id)
		*id = add_location(tables, run, &run->index->frames.items[frame]);
	return *id;
}

static void add_mapping(struct pprof_tables *tables, size_t index)
{
	const struct pprof_mapping *mapping = &tables->mappings.items[index];
	struct buffer *part = &tables->part;

	protobuf_number(part, MAPPING_ID, index + 1);
	protobuf_number(part, MAPPING_LIMIT, LESSER(mapping->last_address, UINT64_MAX - 1) + 1);
	protobuf_number(part, MAPPING_FILE, mapping->file);
	protobuf_number(part, MAPPING_BUILD_ID, mapping->build_id);
	/* Always, or pprof would take names from whatever file is at that path by then. */
	protobuf_number(part, MAPPING_HAS_FUNCTIONS, true);
	protobuf_number(part, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf_number(part, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf_number(part, MAPPING_HAS_INLINE_FRAMES, mapping->has_lines);
	protobuf_nest(tables->profile, PROFILE_MAPPING, part);
}

/* Strict readers refuse a whole profile for one byte that is not UTF-8. */
static void add_string(struct pprof_tables *tables, const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length =
			(unsigned char)text[at] < 0x80 ? 1 : utf8_length(text + at, size - at);

		if (length)
			buffer_add(&tables->part, text + at, length);
		else
			buffer_add_text(&tables->part, "\xef\xbf\xbd");
		at += GREATER(length, 1);
	}
	protobuf_nest(tables->profile, PROFILE_STRING, &tables->part);
}

void pprof_tables_finish(struct pprof_tables *tables)
{
	/* The first mapping stands for the program. */
	for (uint32_t side = tables->query->side_count + 1; side-- > 0;)
		for (size_t i = 0; i < tables->mappings.count; i++)
			if (tables->mappings.items[i].main_side == side)
				add_mapping(tables, i);
	vec_each (string, &tables->strings.keys)
		add_string(tables, string->bytes, string->size);
}
