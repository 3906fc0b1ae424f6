/* The mappings, functions and locations of a pprof file. */
#include "base/guard.h"
#include "import/pprof_file.h"

enum {
	MAX_INLINING = 1024
};

struct pprof_mapped_file {
	const char *path;
	struct build_id build_id;
	uint64_t start, file_offset;
	uint32_t described; /* its binary, once a location with names has needed one */
};

struct pprof_code {
	const struct pprof_file *file;
	struct pprof_mapped_file *mappings; /* and one more, for locations that have none */
	uint32_t *frames;		    /* by location */
	struct idmap function_ids;	    /* by binary and function: an index of `functions` */
	VEC(struct import_level) functions, levels;
	bool has_trimmed_paths; /* of `go build -trimpath` */
};

/* Go's own build ids are not hexadecimal, and name no file that can be found. */
static struct build_id parse_build_id(const char *text)
{
	uint8_t bytes[BUILD_ID_MAX];
	size_t size = 0;

	if (!text || text[strspn(text, "0123456789abcdefABCDEF")])
		return (struct build_id){0};
	for (; size < BUILD_ID_MAX && text[0] && text[1]; text += 2)
		bytes[size++] = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
	return build_id_from(bytes, size);
}

static bool has_trimmed_go_paths(const struct pprof_file *file)
{
	vec_each (function, &file->functions.messages) {
		uint64_t fields[FUNCTION_FILE + 1];

		pprof_numbers(file, *function, fields, COUNT_OF(fields));
		const char *name = pprof_text(file, fields[FUNCTION_NAME]);
		const char *path = pprof_text(file, fields[FUNCTION_FILE]);

		if (name && path && starts_with(name, "runtime."))
			return starts_with(path, "runtime/");
	}
	return false;
}

/*
 * Under -trimpath, Go's own files begin with their package, and those of a dependency with its
 * module and version. They get a folder again that tells them from the project's files.
 */
static const char *with_go_folder(struct import_builder *builder, const char *path)
{
	static const char packages[] =
		" archive bufio bytes cmp compress container context crypto database debug embed "
		"encoding errors expvar flag fmt go hash html image index internal io iter log "
		"maps "
		"math mime net os path plugin reflect regexp runtime slices sort strconv strings "
		"sync "
		"syscall testing text time unicode unique vendor weak ";
	struct pool *scratch = builder->scratch;
	const char *first = pool_printf(scratch, " %.*s ", (int)strcspn(path, "/"), path);

	if (*path != '/' && strstr(packages, first))
		path = pool_printf(scratch, "GOROOT/src/%s", path);
	else if (*path != '/' && strstr(path, "@v") && !starts_with(path, "GOMODCACHE/"))
		path = pool_printf(scratch, "GOMODCACHE/%s", path);
	return import_text(builder, path, strlen(path));
}

struct pprof_code *pprof_code_create(const struct pprof_file *file)
{
	struct pool *scratch = file->builder->scratch;
	struct pprof_code *code = pool_new(scratch, struct pprof_code);
	size_t count = file->mappings.messages.count;

	*code = (struct pprof_code){
		file, pool_new_array(scratch, struct pprof_mapped_file, count + 1),
		pool_ids(scratch, file->locations.messages.count), .function_ids.pool = scratch,
		.has_trimmed_paths = has_trimmed_go_paths(file)};
	for (size_t i = 0; i < count; i++) {
		uint64_t fields[MAPPING_BUILD_ID + 1];

		pprof_numbers(file, file->mappings.messages.items[i], fields, COUNT_OF(fields));
		const char *path = pprof_text(file, fields[MAPPING_FILE]);

		code->mappings[i] = (struct pprof_mapped_file){
			path ? path : IMPORT_PROGRAM,
			parse_build_id(pprof_text(file, fields[MAPPING_BUILD_ID])),
			fields[MAPPING_START], fields[MAPPING_OFFSET], NO_ID};
	}
	code->mappings[count] = (struct pprof_mapped_file){IMPORT_PROGRAM, .described = NO_ID};
	return code;
}

const char *pprof_code_program(const struct pprof_code *code)
{
	return base_name(code->mappings->path);
}

static uint32_t line_number(uint64_t field)
{
	return field <= INT32_MAX ? (uint32_t)field : 0;
}

/* `perfq export`, like the tools of flame graphs, names unnamed code after its binary. */
static bool stands_for_binary(const char *name, const char *path)
{
	const char *base = base_name(path);
	size_t length = strlen(base);

	return name[0] == '[' && (same_text(name, base) || (starts_with(name + 1, base) &&
							    same_text(name + 1 + length, "]")));
}

/* The level's function is NO_ID if it has no name. */
static struct import_level read_function(const struct pprof_code *code, uint32_t binary,
					 uint32_t index)
{
	const struct pprof_file *file = code->file;
	const struct import_binary *owner = &file->builder->import->binaries.items[binary];
	uint64_t fields[FUNCTION_START_LINE + 1];

	pprof_numbers(file, file->functions.messages.items[index], fields, COUNT_OF(fields));
	struct import_function function = {pprof_text(file, fields[FUNCTION_NAME]),
					   pprof_text(file, fields[FUNCTION_SYSTEM_NAME]),
					   pprof_text(file, fields[FUNCTION_FILE]),
					   line_number(fields[FUNCTION_START_LINE]), 0};

	if (!function.name)
		function.name = function.linkage_name;
	if (!function.name || stands_for_binary(function.name, owner->path))
		return (struct import_level){.function = NO_ID};
	if (function.path && (same_text(function.path, "?") || same_text(function.path, "??") ||
			      same_text(function.path, "<autogenerated>")))
		function.path = NULL;
	if (function.path && code->has_trimmed_paths)
		function.path = with_go_folder(file->builder, function.path);
	return (struct import_level){import_function(file->builder, binary, function), 0,
				     function.path};
}

static void add_level(struct pprof_code *code, struct pprof_mapped_file *mapping,
		      struct cursor line)
{
	const struct pprof_file *file = code->file;
	struct import_builder *builder = file->builder;
	uint64_t fields[LINE_NUMBER + 1];

	pprof_numbers(file, line, fields, COUNT_OF(fields));
	if (mapping->described == NO_ID)
		mapping->described = import_binary(builder, mapping->path, mapping->build_id, true);
	if (!fields[LINE_FUNCTION])
		return;
	uint32_t index = pprof_index(file, &file->functions, fields[LINE_FUNCTION]);
	uint32_t id = idmap_get_or_put(&code->function_ids, pack_ids(mapping->described, index),
				       (uint32_t)code->functions.count);

	if (id == code->functions.count)
		vec_push(builder->scratch, &code->functions,
			 read_function(code, mapping->described, index));
	struct import_level level = code->functions.items[id];

	level.line = line_number(fields[LINE_NUMBER]);
	if (level.function != NO_ID)
		vec_push(builder->scratch, &code->levels, level);
	if (code->levels.count > MAX_INLINING)
		guard_raise(import_limit_error(builder, MAX_INLINING,
					       "inlined functions at one address"));
}

static uint32_t read_location(struct pprof_code *code, struct cursor location)
{
	const struct pprof_file *file = code->file;
	struct import_builder *builder = file->builder;
	uint64_t fields[LOCATION_ADDRESS + 1];
	struct wire_field field;
	bool has_lines = false;

	pprof_numbers(file, location, fields, COUNT_OF(fields));
	struct pprof_mapped_file *mapping =
		&code->mappings[fields[LOCATION_MAPPING] ? pprof_index(file, &file->mappings,
								       fields[LOCATION_MAPPING])
							 : file->mappings.messages.count];

	code->levels.count = 0;
	while (wire_next(&location, &field)) {
		if (field.number != LOCATION_LINE)
			continue;
		add_level(code, mapping, field.bytes);
		has_lines = true;
	}
	if (code->levels.count)
		return import_named_frame(builder, mapping->described, code->levels.items,
					  code->levels.count);
	if (same_text(mapping->path, IMPORT_PROGRAM) || same_text(mapping->path, "[unknown]"))
		return import_unknown_frame(builder);
	if (has_lines)
		return import_unnamed_frame(builder, mapping->described, DESCRIBED_NOWHERE);
	return import_unnamed_frame(
		builder, import_binary(builder, mapping->path, mapping->build_id, false),
		fields[LOCATION_ADDRESS] - mapping->start + mapping->file_offset);
}

uint32_t pprof_code_frame(struct pprof_code *code, uint32_t location)
{
	if (code->frames[location] == NO_ID)
		code->frames[location] =
			read_location(code, code->file->locations.messages.items[location]);
	return code->frames[location];
}
