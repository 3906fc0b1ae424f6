/* Finds programs, libraries and the vdso. */
#include <dirent.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/path.h"
#include "symbols/find/process.h"
#include "symbols/find/stored.h"
#include "symbols/find/verify.h"

#define DELETED " (deleted)"

enum {
	MOST_LIBRARIES_BESIDE = 32
};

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
		search_in_debuginfod_cache(search, id, "executable"),
		search->options->symfs ? search_rooted(search, base_name(search->code->path))
				       : NULL,
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct elf_file *file = try_copy(search, places[i]);

		if (file)
			return file;
	}
	struct elf_file *held = registry_best(search->pool, REGISTRY_ELF_FILE, score_build, id);

	return held ? held : stored_build(search);
}

static void close_folder(void *folder)
{
	closedir(folder);
}

/* A program that loads a copy of a library, and then deletes it, may leave the original beside it.
 */
static struct elf_file *find_library_beside(struct search *search, const char *path)
{
	SCRATCH_POOL(scratch, search->pool);
	const char *place = pool_strndup(scratch, path, (size_t)(base_name(path) - path));
	DIR *folder = *place == '/' && !path_is_of_system(place) ? opendir(place) : NULL;
	struct elf_file *file = NULL;
	size_t tried = 0;

	if (!folder)
		return NULL;
	pool_defer(scratch, close_folder, folder);
	for (const struct dirent *entry;
	     !file && tried < MOST_LIBRARIES_BESIDE && (entry = readdir(folder));) {
		if (!strstr(entry->d_name, ".so"))
			continue;
		file = try_copy(search, path_join(search->pool, place, entry->d_name));
		tried++;
	}
	return file;
}

static struct elf_file *find_by_build_id(struct search *search, struct elf_file *at_path,
					 const char *bare, const char *path, const char *problem)
{
	const struct build_id *id = &search->code->build_id;
	bool right = at_path && build_id_equal(&at_path->build_id, id);
	struct elf_file *copy = right ? NULL : find_copy(search, "elf");

	if (!right && !copy && !search->code->inode)
		copy = process_find_file(search, bare);
	if (!at_path && !copy)
		copy = find_library_beside(search, path);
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
	const char *doubt = NULL;
	struct elf_file *stored = right ? NULL : stored_file(search, &doubt);

	search->is_known_by_recording = true;
	if (right || (stored && !doubt)) {
		search_accept(search);
		return right ? right : stored;
	}
	if (stored && judgement.verification != BINARY_UNVERIFIED) {
		search_conclude(search, BINARY_UNVERIFIED, "%s", doubt);
		return stored;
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

	if (!held || (found && !search->is_known_by_recording && !held->is_known_by_recording))
		return found;
	struct elf_file *kept = binary_source(held->binary)->code;

	if (found && search->verification < held->verification)
		return found;
	search->verification = held->verification;
	search->reason = held->reason;
	search->is_known_by_recording = held->is_known_by_recording;
	return kept;
}

/* The very inode that was mapped, where the path leads to another or to none. */
static struct elf_file *find_mapped_inode(struct search *search, const char *bare)
{
	const char *doubt = NULL;
	struct elf_file *file = process_find_file(search, bare);

	file = file ? file : stored_file(search, &doubt);
	if (!file || doubt)
		return NULL;
	search->is_known_by_recording = true;
	search_accept(search);
	return file;
}

/*
 * perf reads build-ids by path when the recording ends. For a process that has left its container
 * by then, it lists that of the host's file.
 */
static enum substitution doubt_build_id(struct search *search, const char *bare,
					struct elf_file *at_path)
{
	if (!search->code->inode || !search->code->build_id.size || !search_is_local(search))
		return SUBSTITUTION_UNSEEN;
	struct elf_file *here =
		search->options->symfs ? search_open_elf(search, bare, NULL) : at_path;

	return here && build_id_equal(&here->build_id, &search->code->build_id)
		       ? verify_substitution(search, &here->stamp)
		       : SUBSTITUTION_UNSEEN;
}

static struct elf_file *find_as_recorded(struct search *search, struct elf_file *at_path,
					 const char *bare, const char *path, const char *problem)
{
	const struct code_description *code = search->code;
	bool is_elsewhere = code->inode && !(at_path && verify_same_inode(code, &at_path->stamp));
	struct elf_file *file = is_elsewhere ? find_mapped_inode(search, bare) : NULL;

	if (file)
		return file;
	enum substitution substitution = doubt_build_id(search, bare, at_path);

	if (!code->build_id.size || substitution == SUBSTITUTION_CERTAIN)
		return find_by_inode(search, at_path, path, problem);
	file = find_by_build_id(search, at_path, bare, path, problem);
	if (substitution == SUBSTITUTION_POSSIBLE && !search->options->symfs)
		search_conclude(
			search, BINARY_UNVERIFIED,
			"%s has another inode than the file that ran, so its names are wrong "
			"if that was in a container; record with --buildid-mmap",
			path);
	return file;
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
	file = prefer_held(search, find_as_recorded(search, file, bare, path, problem));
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
	struct text kept = search->site->kept_vdso;
	struct elf_file *file = text_size(kept) ? elf_file_from_bytes(search->pool, kept.at,
								      text_size(kept), "[vdso]")
						: own_vdso(search);
	bool is_32_bit = same_text(code->path, VDSO_32_PATH);
	bool is_ours = code->build_id.size
			       ? file && build_id_equal(&file->build_id, &code->build_id)
			       : is_32_bit == (sizeof(void *) == 4) &&
					 (text_size(kept) || find_runs_recorded_kernel(search));

	file = is_ours ? file : find_copy(search, "vdso");
	if (!file && is_32_bit) {
		search_conclude(
			search, BINARY_MISSING,
			"the vdso of a 32-bit process is not in perf's cache; record with a "
			"perf that has the helper perf-read-vdso32, and without -N");
		return;
	}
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
