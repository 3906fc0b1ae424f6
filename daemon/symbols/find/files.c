/* Finds programs, libraries and the vdso. */
#include <link.h>
#include <sys/auxv.h>

#include "symbols/find/verify.h"

#define DELETED " (deleted)"

static struct elf_file *try_copy(struct search *search, const char *path)
{
	struct elf_file *file = search_open_build(search, path, &search->code->build_id);

	return file && elf_has_code(file) ? file : NULL;
}

static uint64_t score_build(void *object, const void *id)
{
	struct elf_file *file = object;

	return build_id_equal(&file->build_id, id) && elf_has_code(file) &&
	       !file_copy_is_lost(file->copy);
}

struct elf_file *find_copy(struct search *search, const char *name_in_cache)
{
	const struct build_id *id = &search->code->build_id;

	if (!id->size)
		return NULL;
	/* The cache can hold a hard link, which `cp` overwrites along with the original. */
	const char *places[] = {
		search_in_cache(search, id, name_in_cache),
		search_in_cache(search, id, ""), /* as old versions of perf kept it */
		search_by_build_id(search, search_rooted(search, "/usr/lib"), id, ""),
		search_by_build_id(search, search_rooted(search, "/usr/lib/debug"), id, ""),
		search->options->symfs ? search_rooted(search, base_name(search->code->path))
				       : NULL,
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct elf_file *file = try_copy(search, places[i]);

		if (file)
			return file;
	}
	return registry_best(search->pool, REGISTRY_ELF_FILE, score_build, id);
}

static struct elf_file *find_by_build_id(struct search *search, struct elf_file *at_path,
					 const char *path, const char *problem)
{
	const struct build_id *id = &search->code->build_id;
	bool right = at_path && build_id_equal(&at_path->build_id, id);
	struct elf_file *copy = right ? NULL : find_copy(search, "elf");

	if (right || copy)
		search_accept(search);
	else if (at_path)
		search_conclude(search, BINARY_STALE,
				"%s is not the build that was recorded (build-id %s), so its "
				"samples have no names; put that build back, give its place with "
				"--symfs or --buildid-dir, or record again",
				path, build_id_format(id).text);
	else
		search_conclude(search, BINARY_MISSING,
				"%s; put the build with build-id %s there, or give its place with "
				"--symfs or --buildid-dir",
				problem, build_id_format(id).text);
	return right ? at_path : copy;
}

/* A version that is held for another profile will do if it was still in place when this one ran. */
static uint64_t score_inode(void *object, const void *context)
{
	const struct search *search = context;
	struct elf_file *file = object;

	return verify_same_inode(search->code, &file->stamp) && !file_copy_is_lost(file->copy) &&
	       verify_stamp(search, &file->stamp).verification == BINARY_VERIFIED &&
	       (file_copy_file_is_unchanged(file->copy) ||
		verify_timing(search->site, file->stamp.taken_ns) == TIMING_AFTER);
}

static struct elf_file *find_by_inode(struct search *search, struct elf_file *at_path,
				      const char *path, const char *problem)
{
	struct judgement judgement = {BINARY_MISSING, NULL};

	if (at_path)
		judgement = verify_stamp(search, &at_path->stamp);
	struct elf_file *right =
		judgement.verification == BINARY_VERIFIED
			? at_path
			: registry_best(search->pool, REGISTRY_ELF_FILE, score_inode, search);

	if (right) {
		search_accept(search);
		return right;
	}
	if (judgement.verification == BINARY_UNVERIFIED) {
		search_conclude(search, BINARY_UNVERIFIED,
				"%s %s, and the recording has no build-id for it, so its names may "
				"be wrong; link with -Wl,--build-id and record with --buildid-all",
				path, judgement.why);
		return at_path;
	}
	if (judgement.verification == BINARY_STALE)
		search_conclude(search, BINARY_STALE,
				"%s %s, so its samples have no names; record again, or put a copy "
				"of the old build in a folder and give that with --symfs",
				path, judgement.why);
	else
		search_conclude(search, BINARY_MISSING, "%s; give the place of a copy with --symfs",
				problem);
	return NULL;
}

static struct elf_file *open_program(struct search *search, const char *path, const char **problem)
{
	struct elf_file *file = search_open_elf(search, path, problem);

	if (!file || (file->segment_count && elf_has_code(file)))
		return file;
	*problem = pool_printf(search->pool, "%s has no code that could have run", path);
	return NULL;
}

/* The claim keeps what it has, whatever has become of the file since. */
static struct elf_file *prefer_held(struct search *search, struct elf_file *found)
{
	const struct binding *held = search->held;

	if (!held || (found && search->code->build_id.size))
		return found;
	struct elf_file *kept = binary_source(held->binary)->code;

	if (found && search->verification < held->verification)
		return found;
	search->verification = held->verification;
	search->reason = held->reason;
	return kept;
}

void find_file(struct search *search)
{
	const char *recorded = search->code->path, *problem = NULL, *ignored = NULL;
	size_t length = strlen(recorded) - (ends_with(recorded, DELETED) ? strlen(DELETED) : 0);
	const char *bare = pool_strndup(search->pool, recorded, length);
	const char *path = search_rooted(search, bare);
	struct elf_file *file = NULL;

	if (path[0] == '/')
		file = open_program(search, path, &problem);
	else
		problem = pool_printf(search->pool, "%s is not the path of a file", path);
	if (!file && search->options->symfs)
		file = open_program(search, search_rooted(search, base_name(bare)), &ignored);
	path = file && search->options->symfs ? vec_last(&search->watched)->path : path;
	file = search->code->build_id.size ? find_by_build_id(search, file, path, problem)
					   : find_by_inode(search, file, path, problem);
	file = prefer_held(search, file);
	if (file)
		find_debug_files(search, file);
}

static struct elf_file *own_vdso(struct search *search)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)

	if (!header)
		return NULL;
	/* The kernel maps the whole file, and the section table ends it. */
	return elf_file_from_bytes(search->pool, header,
				   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
				   "[vdso]");
}

void find_vdso(struct search *search)
{
	const struct code_description *code = search->code;
	struct elf_file *file = own_vdso(search);
	bool is_ours =
		code->build_id.size
			? file && build_id_equal(&file->build_id, &code->build_id)
			: strcmp(code->path, "[vdso]") == 0 && find_runs_recorded_kernel(search);

	file = is_ours ? file : find_copy(search, "vdso");
	if (!file) {
		search_conclude(
			search, BINARY_MISSING,
			"%s is of another kernel than the running one; run `perf archive` "
			"where it was recorded, and unpack that in ~/.debug or --buildid-dir",
			code->path);
		return;
	}
	search_accept(search);
	find_debug_files(search, file);
}
