#include "symbols/find/search.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/guard.h"
#include "symbols/elf/unpack.h"

enum {
	MAX_REASON = 16384,
	MAX_PACKED_MODULE_SIZE = 64 << 20
};

const char *search_rooted(struct search *search, const char *path)
{
	const char *symfs = search->options->symfs;

	if (!symfs)
		return path;
	return pool_printf(search->pool, "%.*s%s%s", (int)(strlen(symfs) - ends_with(symfs, "/")),
			   symfs, path[0] == '/' ? "" : "/", path);
}

const char *search_by_build_id(struct search *search, const char *folder, const struct build_id *id,
			       const char *suffix)
{
	struct build_id_text hex = build_id_format(id);

	if (!id->size)
		return NULL;
	return pool_printf(search->pool, "%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2,
			   suffix);
}

static const char *cache_folder(struct search *search)
{
	const char *home = getenv("HOME");

	if (search->options->buildid_dir)
		return search->options->buildid_dir;
	return home && home[0] == '/' ? pool_printf(search->pool, "%s/.debug", home) : NULL;
}

const char *search_in_cache(struct search *search, const struct build_id *id, const char *name)
{
	const char *folder = cache_folder(search);

	if (!folder)
		return NULL;
	return search_by_build_id(search, folder, id,
				  name[0] ? pool_printf(search->pool, "/%s", name) : "");
}

/* The order is that of libdebuginfod. */
static const char *debuginfod_folder(struct pool *pool)
{
	const char *chosen = getenv("DEBUGINFOD_CACHE_PATH"), *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME") ? getenv("HOME") : "";
	const char *old = pool_printf(pool, "%s/.debuginfod_client_cache", home);

	if (chosen && *chosen)
		return chosen;
	if (access(old, F_OK) == 0)
		return old;
	return cache && *cache ? pool_printf(pool, "%s/debuginfod_client", cache)
			       : pool_printf(pool, "%s/.cache/debuginfod_client", home);
}

const char *search_in_debuginfod_cache(struct search *search, const struct build_id *id,
				       const char *name)
{
	if (!id->size)
		return NULL;
	return pool_printf(search->pool, "%s/%s/%s", debuginfod_folder(search->pool),
			   build_id_format(id).text, name);
}

static struct watched_path look_at(const char *path)
{
	struct watched_path now = {.path = path};
	struct stat status;

	if (stat(path, &status) == 0) {
		now.identity = file_identity_of(&status);
		now.changed_ns = nanoseconds_of(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	}
	return now;
}

bool watched_path_is_unchanged(const struct watched_path *watched)
{
	struct watched_path now = look_at(watched->path);

	return file_identity_equal(&now.identity, &watched->identity) &&
	       now.changed_ns == watched->changed_ns;
}

void search_watch(struct search *search, const char *path)
{
	if (path)
		vec_push(search->watch_pool, &search->watched,
			 look_at(pool_strdup(search->watch_pool, path)));
}

bool search_open(struct search *search, const char *path, struct file *out, const char **problem)
{
	char message[MAX_REASON];

	if (!path)
		return false;
	search_watch(search, path);
	if (!vec_last(&search->watched)->identity.inode && !problem)
		return false;
	struct error *error = file_open(search->pool, path, out);

	if (!error)
		return true;
	if (error_is_shortage(error))
		guard_raise(error);
	snprintf(message, sizeof(message), "%s", error->message);
	error_free(error);
	if (problem)
		*problem = pool_strdup(search->pool, message);
	return false;
}

static struct elf_file *unpack_module(struct search *search, const char *path)
{
	SCRATCH_POOL(scratch, search->pool);
	struct text packed = text_of_file(scratch, path, MAX_PACKED_MODULE_SIZE);
	struct buffer bytes = {.pool = scratch};

	if (!unpack_file((const uint8_t *)packed.at, text_size(packed), &bytes))
		return NULL;
	return elf_file_from_bytes(search->pool, bytes.items, bytes.count, path);
}

struct elf_file *search_open_elf(struct search *search, const char *path, const char **problem)
{
	struct file file;

	if (!search_open(search, path, &file, problem))
		return NULL;
	struct elf_file *elf = elf_file_open(search->pool, &file, path);

	if (!elf && search->code->kind == CODE_MODULE)
		elf = unpack_module(search, path);
	if (!elf && problem)
		*problem = pool_printf(search->pool, "%s is not an ELF file, or is damaged", path);
	return elf;
}

struct elf_file *search_open_build(struct search *search, const char *path,
				   const struct build_id *id)
{
	struct elf_file *file = search_open_elf(search, path, NULL);

	return file && build_id_equal(&file->build_id, id) ? file : NULL;
}

void search_accept(struct search *search)
{
	search->verification = BINARY_VERIFIED;
	search->reason = NULL;
}

void search_conclude(struct search *search, enum verification verification, const char *format, ...)
{
	char reason[MAX_REASON];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	search->verification = verification;
	search->reason = pool_strdup(search->pool, reason);
}

bool search_is_local(const struct search *search)
{
	const char *host = search->site->hostname;
	struct utsname here;

	return !host || !host[0] || (uname(&here) == 0 && strcmp(here.nodename, host) == 0);
}
