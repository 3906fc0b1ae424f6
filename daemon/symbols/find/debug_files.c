/* Finds the symbols and DWARF that were split off a binary, and the dwz file that they share. */
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "base/job.h"
#include "symbols/find/stored.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	CRC_STEP = 1 << 20
};

static void consider(struct binary_source *source, struct elf_file *file)
{
	if (!file || file_copy_is_lost(file->copy))
		return;
	if (!source->symbols && elf_section_of_type(file, SHT_SYMTAB))
		source->symbols = file;
	/* A module's DWARF means nothing until it is relocated. */
	if (!source->debug && elf_debug_info(file) && file->type != ET_REL)
		source->debug = file;
}

static bool is_complete(const struct binary_source *source)
{
	return source->symbols && (source->debug || source->code->type == ET_REL);
}

static void try_build(struct search *search, const char *path)
{
	if (!is_complete(&search->source))
		consider(&search->source,
			 search_open_build(search, path, &search->source.build_id));
}

/* Reads the file itself and not the private copy, so as not to keep the whole of a file that may be
 * the wrong one. */
static bool has_crc(struct search *search, const struct file *file, uint32_t expected)
{
	SCRATCH_POOL(scratch, search->pool);
	uint8_t *bytes = pool_array(scratch, CRC_STEP, 1);
	uLong crc = 0;

	for (uint64_t at = 0; at < file->identity.size;) {
		ssize_t got = pread(file->fd, bytes, CRC_STEP, (off_t)at);

		job_poll();
		if (got <= 0)
			return false;
		crc = crc32(crc, bytes, (uInt)got);
		at += (uint64_t)got;
	}
	return crc == expected;
}

static void try_linked(struct search *search, const char *path, uint32_t crc)
{
	struct binary_source *source = &search->source;
	struct file file;

	if (is_complete(source) || !search_open(search, path, &file, NULL))
		return;
	struct elf_file *elf = elf_file_open(search->pool, &file, path);

	if (!elf || elf == source->code)
		return;
	if (source->build_id.size && elf->build_id.size
		    ? build_id_equal(&source->build_id, &elf->build_id)
		    : has_crc(search, &file, crc))
		consider(source, elf);
}

/* Both kinds of link begin with a file name; NULL if there is none. */
static const char *take_name(struct cursor *link)
{
	size_t length = strnlen((const char *)link->at, cursor_left(link));

	return length ? (const char *)cursor_take(link, length + 1, 1) : NULL;
}

static const char *folder_of(struct search *search, const char *path)
{
	return pool_strndup(search->pool, path, (size_t)(base_name(path) - path));
}

static void follow_debug_link(struct search *search)
{
	struct elf_file *code = search->source.code;
	struct cursor link = elf_section_bytes(code, elf_section_named(code, ".gnu_debuglink"));
	const char *name = take_name(&link);

	if (!name)
		return;
	cursor_take(&link, 3 - strlen(name) % 4, 1);

	struct pool *pool = search->pool;
	uint32_t crc = cursor_u32(&link);
	const char *recorded = folder_of(search, search->code->path);
	const char *folders[] = {recorded[0] == '/' ? search_rooted(search, recorded) : "",
				 folder_of(search, code->path)};

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (folders[i][0] != '/' || (i && strcmp(folders[0], folders[i]) == 0))
			continue;
		try_linked(search, pool_printf(pool, "%s%s", folders[i], name), crc);
		try_linked(search, pool_printf(pool, "%s.debug/%s", folders[i], name), crc);
	}
	try_linked(search,
		   search_rooted(search, pool_printf(pool, DEBUG_FOLDER "%s%s", recorded, name)),
		   crc);
}

static uint64_t score_debug_file(void *object, const void *id)
{
	struct elf_file *file = object;

	if (!build_id_equal(&file->build_id, id) || file_copy_is_lost(file->copy))
		return 0;
	return (elf_debug_info(file) ? 2U : 0U) + (elf_section_of_type(file, SHT_SYMTAB) ? 1U : 0U);
}

static void find_by_build_id(struct search *search)
{
	struct binary_source *source = &search->source;
	const struct build_id *id = &source->build_id;
	const char *recorded = search->code->path;

	try_build(search,
		  search_by_build_id(search, search_rooted(search, DEBUG_FOLDER), id, ".debug"));
	if (search->options->symfs)
		try_build(search, search_by_build_id(search, DEBUG_FOLDER, id, ".debug"));
	if (search->options->buildid_dir)
		try_build(search,
			  search_by_build_id(search, search->options->buildid_dir, id, ".debug"));
	if (search->process_root)
		try_build(search, search_by_build_id(search,
						     pool_printf(search->pool, "%s" DEBUG_FOLDER,
								 search->process_root),
						     id, ".debug"));
	try_build(search, search_in_debuginfod_cache(search, id, "debuginfo"));
	try_build(search, search_in_cache(search, id, "debug"));
	try_build(search, search_in_cache(search, id, "elf"));
	if (recorded[0] == '/') {
		try_build(search,
			  search_rooted(search, pool_printf(search->pool, "%s.debug", recorded)));
		try_build(search, search_rooted(search, pool_printf(search->pool, DEBUG_FOLDER "%s",
								    recorded)));
	}
}

static uint64_t score_alt_file(void *object, const void *id)
{
	struct elf_file *file = object;

	return build_id_equal(&file->build_id, id) && !file_copy_is_lost(file->copy);
}

const char *find_alt_link(struct elf_file *debug, struct build_id *id)
{
	struct cursor link =
		elf_section_bytes(debug, elf_section_named(debug, ".gnu_debugaltlink"));
	const char *name = take_name(&link);

	*id = build_id_from(link.at, name ? cursor_left(&link) : 0);
	return name;
}

static struct elf_file *find_alt_file(struct search *search, struct elf_file *debug)
{
	struct build_id id;
	const char *name = find_alt_link(debug, &id);

	if (!name)
		return NULL;
	char real[PATH_MAX];
	/* A relative name starts from the debug file itself, not from a link to it. */
	const char *folder = folder_of(search, realpath(debug->path, real) ? real : debug->path);
	const char *places[] = {
		name[0] == '/' ? search_rooted(search, name)
			       : pool_printf(search->pool, "%s%s", folder, name),
		pool_printf(search->pool, "%s%s", folder, base_name(name)),
		search_by_build_id(search, search_rooted(search, DEBUG_FOLDER), &id, ".debug"),
		name[0] == '/' && search->options->symfs ? name : NULL,
		search_in_debuginfod_cache(search, &id, "debuginfo"),
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct elf_file *file = search_open_build(search, places[i], &id);

		if (file)
			return file;
	}
	struct elf_file *file = registry_best(search->pool, REGISTRY_ELF_FILE, score_alt_file, &id);

	file = file ? file : stored_debug_file(search, "alt");
	return file && build_id_equal(&file->build_id, &id) ? file : NULL;
}

/* The stored code has more than the file at hand if that has been stripped since. */
static void find_in_store(struct search *search)
{
	static const char *const roles[] = {"debug", "symbols", "code"};

	for (size_t i = 0; i < COUNT_OF(roles) && !is_complete(&search->source); i++)
		consider(&search->source, stored_debug_file(search, roles[i]));
}

void find_debug_files(struct search *search, struct elf_file *code)
{
	struct binary_source *source = &search->source;
	const struct binary_source *held =
		search->held ? binary_source(search->held->binary) : NULL;

	source->code = code;
	source->build_id = code->build_id;
	consider(source, code);
	if (!is_complete(source) && source->build_id.size)
		find_by_build_id(search);
	if (!is_complete(source))
		follow_debug_link(search);
	if (held && (held->code == code || build_id_equal(&held->build_id, &code->build_id))) {
		consider(source, held->symbols);
		consider(source, held->debug);
	}
	if (!is_complete(source))
		consider(source, registry_best(search->pool, REGISTRY_ELF_FILE, score_debug_file,
					       &source->build_id));
	find_in_store(search);
	if (source->debug)
		source->alt = find_alt_file(search, source->debug);
}
