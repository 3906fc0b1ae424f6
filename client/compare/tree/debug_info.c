/*
 * Variables such as CFLAGS will not do: a Makefile can ignore them, and they replace a default -O2.
 * So the build finds wrappers where it looks for its tools. tool_wrapper.c is what they run.
 */
#include "client/compare/tree/debug_info.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/base/json.h"
#include "client/compare/tree/tool_wrapper.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/record/environment.h"
#include "client/record/process.h"

#define DELETED_SUFFIX " (deleted)"
#define VERSION_SUFFIX "?(-+([0-9.]))"

struct wrappers {
	const char *folder;
	char perfq[PATH_MAX];
	cJSON *written; /* has their names as keys */
};

/* NULL for a program that is left alone. */
static const char *kind_of_tool(const char *name)
{
	static const char *const kinds[][2] = {
		{"?(*-)@(gcc|g++|clang|clang++|gfortran)" VERSION_SUFFIX, "cc"},
		{"?(*-linux-*-)@(cc|c++)", "cc"},
		{"?(llvm-|*-linux-*-)strip" VERSION_SUFFIX, "strip"},
		{"rustc", "rustc"},
		{"go", "go"},
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (fnmatch(kinds[i][0], name, FNM_EXTMATCH) == 0)
			return kinds[i][1];
	return NULL;
}

static void make_folder(const char *path)
{
	if (mkdir(path, 0700) != 0 && errno != EEXIST)
		fail("cannot make the folder %s: %s", path, strerror(errno));
}

/*
 * Without a `tool`, the wrapper's first argument is the tool. A wrapper has its tool's time, since
 * that is how ccache and make tell that a compiler is another one than before.
 */
static const char *write_wrapper(struct wrappers *wrappers, const char *name, const char *kind,
				 const char *tool)
{
	const char *path = text_format("%s/%s", wrappers->folder, name);
	const char *draft = text_format("%s.%d", path, (int)getpid());
	const char *text =
		text_format("#!/bin/sh\nexec %s \"$@\"\n",
			    command_line_shown(COMMAND_LINE(wrappers->perfq, TOOL_WRAPPER_OPTION,
							    wrappers->folder, kind, tool)));
	int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
	struct stat status = {0};

	if (tool)
		stat(tool, &status);
	if (fd < 0 || !file_write_all(fd, text, strlen(text)) ||
	    futimens(fd, (struct timespec[]){status.st_mtim, status.st_mtim}) != 0 ||
	    close(fd) != 0 || rename(draft, path) != 0)
		fail("cannot write %s: %s", path, strerror(errno));
	json_set_text(wrappers->written, name, kind);
	return path;
}

static void wrap_tools_in(struct wrappers *wrappers, const char *place)
{
	DIR *folder = *place == '/' && !same_text(place, wrappers->folder) ? opendir(place) : NULL;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name, *kind = kind_of_tool(name);
		const char *tool = kind && !json_has(wrappers->written, name)
					   ? program_find(text_format("%s/%s", place, name), NULL)
					   : NULL;

		if (tool)
			write_wrapper(wrappers, text_format("%s", name), kind, tool);
	}
	closedir(folder);
}

/* The wrapper of a compiler that has left PATH would bring it back. */
static void remove_earlier_wrappers(const struct wrappers *wrappers)
{
	DIR *folder = opendir(wrappers->folder);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (kind_of_tool(entry->d_name) && !json_has(wrappers->written, entry->d_name))
			unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
}

/* Wraps a tool that the variable names by its path, as in `CC='ccache /opt/bin/gcc -m64'`. */
static const char *const *wrap_variable(struct wrappers *wrappers, const char *const *environment,
					const char *variable)
{
	const char *value = environment_get(environment, variable);
	char *rest = value ? text_format("%s", value) : NULL;
	struct builder wrapped = {0};

	/* A space would split the variable's value. */
	if (!value || strpbrk(wrappers->folder, " \t"))
		return environment;
	for (const char *word; (word = strsep(&rest, " "));) {
		const char *kind = *word == '/' ? kind_of_tool(base_name(word)) : NULL;

		if (kind && !starts_with(word, wrappers->folder)) {
			make_folder(text_format("%s/%s", wrappers->folder, variable));
			word = write_wrapper(wrappers,
					     text_format("%s/%s", variable, base_name(word)), kind,
					     word);
		}
		builder_join(&wrapped, " ", word);
	}
	return environment_with(environment, variable, builder_text(&wrapped));
}

const char *const *debug_info_environment(const char *const *environment, const char *folder)
{
	static const char *const tool_variables[] = {"CC", "CXX", "FC", "STRIP"};
	/* These reach a compiler that CMake is given by its path. */
	static const char *const launchers[] = {"CMAKE_C_COMPILER_LAUNCHER",
						"CMAKE_CXX_COMPILER_LAUNCHER"};
	struct wrappers wrappers = {folder, .written = cJSON_CreateObject()};
	const char *path = environment_get(environment, "PATH");
	const char *rustc_wrapper = environment_get(environment, "RUSTC_WRAPPER");

	/* PATH has no way to write a colon. */
	if (!path || strchr(folder, ':') ||
	    readlink("/proc/self/exe", wrappers.perfq, sizeof(wrappers.perfq) - 1) <= 0)
		return environment;
	/* If perfq was upgraded while it ran, the new one is in its place. */
	if (ends_with(wrappers.perfq, DELETED_SUFFIX))
		wrappers.perfq[strlen(wrappers.perfq) - strlen(DELETED_SUFFIX)] = '\0';
	make_folder(folder);
	for (char *rest = text_format("%s", path); rest;)
		wrap_tools_in(&wrappers, strsep(&rest, ":"));
	remove_earlier_wrappers(&wrappers);
	write_wrapper(&wrappers, GO_TOOL_WRAPPER, "go-tool", NULL);
	for (size_t i = 0; i < COUNT_OF(tool_variables); i++)
		environment = wrap_variable(&wrappers, environment, tool_variables[i]);
	for (size_t i = 0; i < COUNT_OF(launchers); i++)
		if (!environment_get(environment, launchers[i]))
			environment =
				environment_with(environment, launchers[i],
						 write_wrapper(&wrappers, "perfq-cc", "cc", NULL));
	environment = environment_with(
		environment, "RUSTC_WRAPPER",
		write_wrapper(&wrappers, "perfq-rustc", "rustc",
			      rustc_wrapper && *rustc_wrapper ? rustc_wrapper : NULL));
	return environment_with(environment, "PATH", text_format("%s:%s", folder, path));
}

/* In the order of what a file shows about its build. */
enum lines_finding {
	FOUND_NO_PROGRAM,
	FOUND_NO_LINES,
	FOUND_LINES,
};

static bool read_at(int fd, uint64_t offset, void *out, size_t size)
{
	return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static enum lines_finding inspect_elf(int fd)
{
	Elf64_Ehdr header;
	Elf64_Shdr names, section;

	if (!read_at(fd, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return FOUND_NO_PROGRAM;
	if (!read_at(fd, header.e_shoff + header.e_shstrndx * sizeof(names), &names, sizeof(names)))
		return FOUND_NO_LINES;
	for (size_t i = 0; i < header.e_shnum; i++) {
		char name[16] = "";

		if (read_at(fd, header.e_shoff + i * sizeof(section), &section, sizeof(section)) &&
		    pread(fd, name, sizeof(name) - 1, (off_t)(names.sh_offset + section.sh_name)) >
			    0 &&
		    (ends_with(name, "debug_line") || same_text(name, ".gnu_debuglink")))
			return FOUND_LINES;
	}
	return FOUND_NO_LINES;
}

static enum lines_finding inspect(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return FOUND_NO_PROGRAM;
	enum lines_finding finding = inspect_elf(fd);

	close(fd);
	return finding;
}

/* Such folders have others' programs, or those with which a build system tried the compiler. */
static bool has_other_programs(const char *folder_name)
{
	return fnmatch("@(.git|node_modules|site-packages|?(.)venv|CMakeFiles|meson-private)",
		       folder_name, FNM_EXTMATCH) == 0;
}

/* Sets `program` to one without lines, unless another has them. */
static enum lines_finding inspect_tree(const char *tree, const char **program)
{
	FTS *walk = fts_open((char *const[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	enum lines_finding best = FOUND_NO_PROGRAM;

	if (!walk)
		return best;
	for (FTSENT *entry; best != FOUND_LINES && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && has_other_programs(entry->fts_name))
			fts_set(walk, entry, FTS_SKIP);
		if (entry->fts_info != FTS_F || !(entry->fts_statp->st_mode & S_IXUSR))
			continue;
		enum lines_finding finding = inspect(entry->fts_path);

		if (finding > best)
			*program = text_format("%s", entry->fts_path + strlen(tree) + 1);
		best = GREATER(best, finding);
	}
	fts_close(walk);
	return best;
}

static const char *setting_for(const char *tree, const char *folder)
{
	static const char *const settings[][2] = {
		{"Cargo.toml", "set `debug = true` and `strip = false` in cargo's profile"},
		{"go.mod", "take `-s` and `-w` out of Go's -ldflags"},
		{"MODULE.bazel", "give Bazel `--copt=-g --strip=never`"},
		{"CMakeLists.txt", "give CMake `-DCMAKE_C_FLAGS=-g -DCMAKE_CXX_FLAGS=-g`"},
		{"meson.build", "give meson `-Ddebug=true -Dstrip=false`"},
		{"configure", "give configure `CFLAGS='-O2 -g' CXXFLAGS='-O2 -g'`"},
		{"configure.ac", "give configure `CFLAGS='-O2 -g' CXXFLAGS='-O2 -g'`"},
		{"Makefile", "add `-g` to the flags in the Makefile"},
	};
	const char *places[] = {folder, tree};

	for (size_t place = 0; place < COUNT_OF(places); place++)
		for (size_t i = 0; i < COUNT_OF(settings); i++)
			if (access(text_format("%s/%s", places[place], settings[i][0]), F_OK) == 0)
				return settings[i][1];
	return "add `-g` to the compiler's flags";
}

const char *debug_info_advice(const char *tree, const char *folder, const char *const *command)
{
	const char *program = *command;
	enum lines_finding finding = *program != '/' && strchr(program, '/')
					     ? inspect(text_format("%s/%s", folder, program))
					     : FOUND_NO_PROGRAM;

	if (finding == FOUND_NO_PROGRAM)
		finding = inspect_tree(tree, &program);
	if (finding != FOUND_NO_LINES)
		return NULL;
	return text_format("%s has no debug information, so causes will have no lines; for those, "
			   "%s, and do not strip the program",
			   program, setting_for(tree, folder));
}
