#include "symbols/binary.h"

#include <inttypes.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/sorted.h"
#include "symbols/binary_elf.h"
#include "symbols/binary_source.h"
#include "symbols/cached_tables.h"
#include "symbols/demangle.h"
#include "symbols/described.h"
#include "symbols/elf/elf_handle.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/unpack.h"
#include "symbols/jit/jit_map.h"
#include "symbols/jit/jitdump.h"
#include "symbols/kallsyms.h"

enum {
	SYMBOLS_IN_A_GROUP = 8
};

struct binary {
	struct registry_entry entry;
	struct binary_source source;
	struct lazy code, objects, parts[BINARY_PART_COUNT];
	_Atomic enum binary_cache_state cache_state;
};

struct code_table {
	struct symbol_table table;
	/* Where each group of symbols starts. A search of these stays within the CPU's caches. */
	VEC(uint64_t) group_starts;
	_Atomic(const char *) *names;  /* NULL where names are not mangled */
	const struct jitdump *jitdump; /* NULL unless the table is that of one */
	struct pool *pool;
	pthread_mutex_t lock; /* for the pool */
};

static bool build(void *object, void *context)
{
	struct binary *binary = object;
	struct binary_source *source = &binary->source;
	struct pool *pool = binary->entry.pool;

	*source = *(const struct binary_source *)context;
	source->module = pool_strdup(pool, source->module);
	registry_hold(pool, source->list);
	if (source->described)
		pool_adopt(pool, source->described->pool);

	struct elf_file *files[] = {source->code, source->symbols, source->debug, source->alt};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (registry_hold(pool, files[i]))
			elf_file_keep(files[i]);
	return true;
}

static uint64_t size_of(const struct elf_section *section)
{
	return section ? section->size : 0;
}

/* GNU ld's build-id covers debug information but not the symbols, so a rename alone keeps it. */
static uint64_t hash_of_names(const struct binary_source *source)
{
	struct elf_file *file = source->debug ? NULL : source->symbols;
	struct elf_strings names = {"", 0};

	if (file)
		names = elf_strings_in(
			file, elf_linked_section(file, elf_section_of_type(file, SHT_SYMTAB)));
	return names.size ? hash_bytes(names.text, names.size, 0) : 0;
}

static struct registry_key key_of(const struct binary_source *source)
{
	struct registry_key key = {.kind = REGISTRY_BINARY, .details = {source->kind}};

	memcpy(key.build_id, source->build_id.bytes, BUILD_ID_MAX);
	if (source->described) {
		key.details[1] = (uintptr_t)source->described;
		return key;
	}
	if (source->list) {
		key.details[1] = (uintptr_t)source->list;
		key.details[2] = hash_text(source->module, 0);
		return key;
	}
	/* Files with one build-id differ only in their symbols, and in what was stripped. */
	key.details[1] = source->build_id.size ? hash_of_names(source) : (uintptr_t)source->code;
	key.details[2] = size_of(elf_section_of_type(source->symbols, SHT_SYMTAB));
	key.details[3] = size_of(elf_debug_info(source->debug));
	key.details[4] = source->alt != NULL;
	return key;
}

struct binary *binary_from(struct pool *holder, const struct binary_source *source)
{
	struct binary_source copy = *source;
	struct registry_key key = key_of(source);
	struct binary *binary = registry_get(holder, &key, sizeof(*binary), build, &copy);

	if (!binary_lost_path(binary))
		return binary;
	registry_retire(binary);
	return registry_get(holder, &key, sizeof(*binary), build, &copy);
}

const struct binary_source *binary_source(const struct binary *binary)
{
	return &binary->source;
}

const char *binary_lost_path(struct binary *binary)
{
	const struct binary_source *source = &binary->source;
	struct elf_file *files[] = {source->code, source->symbols, source->debug, source->alt};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] && file_copy_is_lost(files[i]->copy))
			return files[i]->path;
	return NULL;
}

bool binary_kept_names(struct binary *binary)
{
	struct elf_file *full = binary->source.symbols, *file = full ? full : binary->source.code;

	return elf_symbols_in(file, elf_section_of_type(file, full ? SHT_SYMTAB : SHT_DYNSYM))
		.count;
}

enum binary_cache_state binary_cache_state(const struct binary *binary)
{
	return binary->cache_state;
}

bool binary_advance_cache_state(struct binary *binary, enum binary_cache_state from)
{
	return atomic_compare_exchange_strong(&binary->cache_state, &from, from + 1);
}

const char *binary_path(const struct binary *binary)
{
	if (binary->source.described)
		return binary->source.described->path;
	return binary->source.code ? binary->source.code->path : binary->source.list->path;
}

const char *binary_read_from(const struct binary *binary)
{
	const struct elf_file *code = binary->source.code;

	return code && code->stored_at ? code->stored_at : binary_path(binary);
}

const char *binary_identity(struct pool *pool, const struct binary *binary)
{
	const struct binary_source *source = &binary->source;

	if (source->build_id.size)
		return pool_strdup(pool, build_id_format(&source->build_id).text);
	return pool_printf(pool, "%s %" PRIu64 " %" PRId64, base_name(binary_path(binary)),
			   source->code ? source->code->stamp.identity.size : 0,
			   binary_mtime_ns(binary));
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->source.build_id;
}

int64_t binary_mtime_ns(const struct binary *binary)
{
	const struct binary_source *source = &binary->source;

	if (source->described)
		return source->described->profiled_ns;
	return (source->code ? &source->code->stamp : &source->list->stamp)->identity.mtime_ns;
}

unsigned binary_machine(const struct binary *binary)
{
	return binary->source.code ? binary->source.code->machine : EM_NONE;
}

/* The packed ELF file in which some distributions keep the symbols that .dynsym lacks. */
static struct elf_file *open_mini_debug_info(struct elf_file *code, struct pool *pool)
{
	SCRATCH_POOL(scratch, pool);
	struct cursor packed = elf_section_bytes(code, elf_section_named(code, ".gnu_debugdata"));
	struct buffer bytes = {.pool = scratch};

	if (!unpack_file(packed.at, cursor_left(&packed), &bytes))
		return NULL;
	return elf_file_from_bytes(pool, bytes.items, bytes.count, code->path);
}

static struct symbol_table read_elf_table(const struct binary_source *source, bool code,
					  struct pool *pool)
{
	SCRATCH_POOL(scratch, pool);
	listed_symbol_vec list = {0};
	struct elf_file *full =
		source->symbols ? source->symbols : open_mini_debug_info(source->code, pool);

	if (full)
		elf_symbols_list(full, SHT_SYMTAB, code, scratch, &list);
	/* Unless it was partly stripped, .symtab has all that .dynsym has. */
	if (size_of(elf_section_of_type(source->symbols, SHT_SYMTAB)) <=
	    size_of(elf_section_of_type(source->code, SHT_DYNSYM)))
		elf_symbols_list(source->code, SHT_DYNSYM, code, scratch, &list);
	if (code && !full && go_table_section(source->code))
		go_table_list(elf_section_bytes(source->code, go_table_section(source->code)),
			      go_table_find_code(source->code), scratch, &list);
	if (code)
		plt_list(source->code, pool, scratch, &list);
	return symbol_table_of_aliases(pool, &list);
}

static struct symbol_table read_kallsyms(struct binary *binary, struct pool *pool)
{
	const struct binary_source *source = &binary->source;
	bool is_running_kernel = !*source->module && same_text(source->list->path, LIVE_KALLSYMS);
	struct symbol_table table;

	if (is_running_kernel && cached_tables_read_kernel(pool, &table))
		return table;
	table = kallsyms_parse(pool, symbol_list_text(source->list), source->module);
	if (is_running_kernel)
		binary_advance_cache_state(binary, BINARY_CACHE_NOT_NEEDED);
	return table;
}

static void *read_code_table(void *context, struct pool *pool)
{
	struct binary *binary = context;
	const struct binary_source *source = &binary->source;
	struct code_table *code = pool_new(pool, struct code_table);

	code->pool = pool;
	if (source->code) {
		code->table = read_elf_table(source, true, pool);
		code->names = pool_array(pool, code->table.count, sizeof(*code->names));
	} else if (source->described) {
		code->table = (struct symbol_table){source->described->symbols.items,
						    (uint32_t)source->described->symbols.count};
	} else if (source->kind == CODE_JIT && jitdump_has_header(symbol_list_text(source->list))) {
		code->jitdump = jitdump_parse(pool, symbol_list_text(source->list));
		code->table = code->jitdump->table;
	} else if (source->kind == CODE_JIT) {
		code->table = jit_map_parse(pool, symbol_list_text(source->list));
	} else {
		code->table = read_kallsyms(binary, pool);
	}
	for (uint32_t i = 0; i < code->table.count; i += SYMBOLS_IN_A_GROUP)
		vec_push(pool, &code->group_starts, code->table.symbols[i].start);
	return code;
}

static struct code_table *code_table(struct binary *binary)
{
	return lazy_get(&binary->code, binary->entry.pool, read_code_table, binary);
}

const struct jitdump *binary_jitdump(struct binary *binary)
{
	return binary->source.kind == CODE_JIT ? code_table(binary)->jitdump : NULL;
}

bool binary_is_go(const struct binary *binary)
{
	return binary->source.described ? binary->source.described->is_go
					: go_table_section(binary->source.code) != NULL;
}

uint32_t binary_symbol_count(struct binary *binary)
{
	return code_table(binary)->table.count;
}

const struct symbol *binary_symbol(struct binary *binary, uint32_t index)
{
	return &code_table(binary)->table.symbols[index];
}

uint32_t binary_symbol_at(struct binary *binary, uint64_t address)
{
	const struct code_table *code = code_table(binary);
	size_t groups = count_up_to(code->group_starts.items, code->group_starts.count, address);

	if (!groups)
		return NO_ID;
	uint32_t first = (uint32_t)(groups - 1) * SYMBOLS_IN_A_GROUP;
	struct symbol_table group = {
		code->table.symbols + first,
		LESSER(code->table.count - first, (uint32_t)SYMBOLS_IN_A_GROUP)};
	uint32_t found = symbol_table_find(&group, address);

	return found == NO_ID ? NO_ID : first + found;
}

const char *binary_symbol_name(struct binary *binary, uint32_t index)
{
	struct code_table *code = code_table(binary);
	const char *linkage_name = code->table.symbols[index].linkage_name;

	if (binary->source.described)
		return binary->source.described->function_of_symbol.items[index]->name;
	if (!code->names || (linkage_name[0] != '_' && !name_is_ocaml(linkage_name)))
		return linkage_name;
	if (!code->names[index]) {
		guard_lock(&code->lock);
		if (!code->names[index])
			code->names[index] = demangle_name(code->pool, linkage_name);
		guard_unlock(&code->lock);
	}
	return code->names[index];
}

static void *read_object_table(void *context, struct pool *pool)
{
	const struct binary_source *source = context;
	struct symbol_table *table = pool_new(pool, struct symbol_table);

	if (source->code)
		*table = read_elf_table(source, false, pool);
	return table;
}

const struct symbol *binary_object_at(struct binary *binary, uint64_t address)
{
	const struct symbol_table *table =
		lazy_get(&binary->objects, binary->entry.pool, read_object_table, &binary->source);
	uint32_t index = symbol_table_find(table, address);

	return index == NO_ID ? NULL : &table->symbols[index];
}

static const uint8_t *bytes_in(struct elf_file *file, const struct elf_segment *segment,
			       uint64_t address, size_t size)
{
	uint64_t into = address - segment->address;

	if (segment->type != PT_LOAD || into >= segment->size || size > segment->size - into)
		return NULL;
	return file_copy_bytes(file->copy, segment->offset + into, size);
}

const uint8_t *binary_bytes(struct binary *binary, uint64_t address, size_t size)
{
	struct elf_file *file = binary->source.code;
	const uint8_t *bytes = NULL;

	if (file && file->type == ET_REL) {
		const struct elf_section *text = elf_section_named(file, ".text");

		if (text)
			bytes = bytes_in(
				file,
				&(struct elf_segment){PT_LOAD, text->offset, 0, text->size, 0},
				address, size);
	}
	for (size_t i = 0; file && !bytes && i < file->segment_count; i++)
		bytes = bytes_in(file, &file->segments[i], address, size);
	return bytes;
}

struct part_request {
	struct binary *binary;
	void *(*create)(struct binary *binary, struct pool *pool);
};

static void *create_part(void *context, struct pool *pool)
{
	const struct part_request *request = context;

	return request->create(request->binary, pool);
}

void *binary_part(struct binary *binary, enum binary_part part,
		  void *(*create)(struct binary *binary, struct pool *pool))
{
	struct part_request request = {binary, create};

	return lazy_get(&binary->parts[part], binary->entry.pool, create_part, &request);
}

static struct elf_file *file_for(const struct binary *binary, enum elf_role role)
{
	const struct binary_source *source = &binary->source;

	if (role == ELF_ROLE_CODE)
		return source->code;
	return role == ELF_ROLE_DEBUG ? source->debug : source->alt;
}

bool binary_has_elf(const struct binary *binary, enum elf_role role)
{
	return file_for(binary, role) != NULL;
}

Elf *binary_open_elf(struct binary *binary, enum elf_role role, struct pool *pool)
{
	struct elf_file *file = file_for(binary, role);

	return file ? elf_handle_open(file, role != ELF_ROLE_CODE, pool) : NULL;
}
