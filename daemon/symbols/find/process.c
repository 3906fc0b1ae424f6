#include "symbols/find/process.h"

#include <inttypes.h>
#include <unistd.h>

#include "symbols/find/verify.h"

enum {
	MAX_STATUS_SIZE = 1 << 20,
	MAX_MAPS_SIZE = 64 << 20,
	/* In /proc/PID/stat, between the command and the start time. */
	FIELDS_BEFORE_START = 19
};

static const char *path_in_proc(struct pool *pool, uint32_t pid, const char *name)
{
	return pool_printf(pool, "/proc/%" PRIu32 "/%s", pid, name);
}

static int64_t number_in(struct pool *pool, struct text word)
{
	return strtoll(pool_strndup(pool, word.at, text_size(word)), NULL, 10);
}

/* The ctime says nothing here, since to delete the file changes it. */
static struct elf_file *open_if_recorded(struct search *search, const char *path)
{
	const struct code_description *code = search->code;
	struct elf_file *file = search_open_elf(search, path, NULL);

	if (!file || !code->inode)
		return file && build_id_equal(&file->build_id, &code->build_id) ? file : NULL;
	return verify_same_inode(code, &file->stamp) &&
			       verify_timing(search->site, file->stamp.identity.mtime_ns) !=
				       TIMING_AFTER
		       ? file
		       : NULL;
}

/* The links in map_files take CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN to follow. */
static struct elf_file *find_among_mappings(struct search *search, uint32_t pid, const char *path)
{
	struct pool *pool = search->pool;
	struct text maps = text_of_file(pool, path_in_proc(pool, pid, "maps"), MAX_MAPS_SIZE);
	const char *name = pool_printf(pool, "/%s", base_name(path));
	struct elf_file *file = NULL;

	for (struct text line; !file && text_take_line(&maps, '\n', &line);) {
		struct text range = text_take_word(&line), rights = text_take_word(&line);
		char *rest;

		if (!memchr(rights.at, 'x', text_size(rights)) ||
		    !memmem(line.at, text_size(line), name, strlen(name)))
			continue;
		/* The names of the links lack the leading zeros that the list has. */
		uint64_t start = strtoull(range.at, &rest, 16), end = strtoull(rest + 1, NULL, 16);
		const char *link = pool_printf(pool, "map_files/%" PRIx64 "-%" PRIx64, start, end);

		file = open_if_recorded(search, path_in_proc(pool, pid, link));
	}
	return file;
}

/* The pid may be another process's by now, which is harmless: each file is checked. */
static struct elf_file *find_in_process(struct search *search, uint32_t pid, const char *path)
{
	struct pool *pool = search->pool;
	const char *root = path_in_proc(pool, pid, "root");

	if (access(root, X_OK) != 0)
		return NULL;
	struct elf_file *file = open_if_recorded(search, pool_printf(pool, "%s%s", root, path));

	file = file ? file : open_if_recorded(search, path_in_proc(pool, pid, "exe"));
	file = file ? file : find_among_mappings(search, pid, path);
	if (file)
		search->process_root = root;
	return file;
}

struct elf_file *process_find_file(struct search *search, const char *path)
{
	const struct code_description *code = search->code;
	struct elf_file *file = NULL;

	if (!search_is_local(search) || path[0] != '/')
		return NULL;
	if (code->sampled_pid)
		file = find_in_process(search, code->sampled_pid, path);
	if (!file && code->pid != code->sampled_pid)
		file = find_in_process(search, code->pid, path);
	return file;
}

int64_t process_start_ns(struct pool *pool, uint32_t pid)
{
	struct text line = text_of_file(pool, path_in_proc(pool, pid, "stat"), MAX_STATUS_SIZE);

	line.at = memrchr(line.at, ')', text_size(line));
	if (!line.at)
		return 0;
	for (int field = 0; field <= FIELDS_BEFORE_START; field++)
		text_take_word(&line);
	return stamp_clock_ns(CLOCK_REALTIME) - stamp_clock_ns(CLOCK_BOOTTIME) +
	       number_in(pool, line) * (1000000000 / sysconf(_SC_CLK_TCK));
}

/* The line NSpid has its pid in each namespace, the innermost last. */
static int64_t own_pid_of(struct pool *pool, uint32_t pid)
{
	struct text status = text_of_file(pool, path_in_proc(pool, pid, "status"), MAX_STATUS_SIZE);
	int64_t own = pid;

	for (struct text line; text_take_line(&status, '\n', &line);)
		if (text_equals(text_take_word(&line), "NSpid:"))
			while (text_size(line))
				own = number_in(pool, text_take_word(&line));
	return own;
}

const char *process_private_jit_map(struct pool *pool, uint32_t pid)
{
	const char *folder = path_in_proc(pool, pid, "root/tmp");
	int64_t own = own_pid_of(pool, pid);
	struct stat ours, theirs;
	bool has_own_folder = stat("/tmp", &ours) == 0 && stat(folder, &theirs) == 0 &&
			      (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);

	return own != pid || has_own_folder
		       ? pool_printf(pool, "%s/perf-%" PRId64 ".map", folder, own)
		       : NULL;
}
