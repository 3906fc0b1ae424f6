/*
 * libFuzzer's entry points, and the confinement. Inputs name files, so each call that takes a path
 * comes here first: open() from libraries too, the others from our own code (--wrap in module.am).
 */
#include "tests/fuzz/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* libFuzzer reads and writes its corpus between inputs. */
static atomic_bool confined;

/* The path under the rig's folder, which has no links. As at a real root, ".." stops there. */
static const char *confine(const char *path, char room[PATH_MAX])
{
	if (!confined || !*path)
		return path;
	char *root = stpcpy(room, rig_folder()), *end = root;

	for (size_t size; *path; path += size) {
		path += strspn(path, "/");
		size = strcspn(path, "/");
		if (size == 2 && starts_with(path, "..")) {
			while (end > root && *--end != '/')
				continue;
		} else if (size + 2 > (size_t)(room + PATH_MAX - end)) {
			return "";
		} else if (size != 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, size);
		}
	}
	*end = '\0';
	return room;
}

#define CONFINE(path) confine(path, (char[PATH_MAX]){0})

/* Named by label, as the headers rename some of these functions and make others inline. */
int confined_open(const char *path, int flags, mode_t mode) __asm__("open");
int confined_open64(const char *path, int flags, mode_t mode) __asm__("open64");

int confined_open(const char *path, int flags, mode_t mode)
{
	REQUIRE(!confined || !(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)));
	return (int)syscall(SYS_openat, AT_FDCWD, CONFINE(path), flags, mode);
}

int confined_open64(const char *path, int flags, mode_t mode)
{
	return confined_open(path, flags, mode);
}

#define WRAP(type, name, ...)                                   \
	type real_##name(__VA_ARGS__) __asm__("__real_" #name); \
	type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
	type wrap_##name(__VA_ARGS__)

WRAP(int, stat64, const char *path, void *status)
{
	return real_stat64(CONFINE(path), status);
}

WRAP(int, access, const char *path, int mode)
{
	return real_access(CONFINE(path), mode);
}

WRAP(DIR *, opendir, const char *path)
{
	return real_opendir(CONFINE(path));
}

WRAP(char *, realpath, const char *path, char *room)
{
	char *real = real_realpath(CONFINE(path), room);

	if (real && confined) {
		const char *rest = real + strlen(rig_folder());

		rest = *rest ? rest : "/";
		memmove(real, rest, strlen(rest) + 1);
	}
	return real;
}

/* No input gets to run objdump. */
WRAP(int, posix_spawnp, void *child, void *name, void *actions, void *flags, void *words, void *env)
{
	return confined ? ENOENT : real_posix_spawnp(child, name, actions, flags, words, env);
}

static void check_confinement(void)
{
	SCRATCH_POOL(pool, NULL);
	struct file file;
	struct stat status;

	confined = true;
	REQUIRE(!file_open(pool, "/old/../../../old.data", &file));
	REQUIRE(stat("/..", &status) == 0 && stat(rig_folder(), &status) != 0);
	confined = false;
}

int LLVMFuzzerInitialize(UNUSED int *count, UNUSED char ***arguments)
{
	rig_start();
	check_confinement();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	confined = true;
	fuzz_one(bytes, size);
	rig_settle();
	confined = false;
	return 0;
}
