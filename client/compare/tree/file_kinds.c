#include "client/compare/tree/file_kinds.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/base/folders.h"

bool file_is_compiled(const char *path)
{
	static const char *const starts[] = {"\177ELF",	   "!<arch>\n",	       "!<thin>\n",
					     "BC\xc0\xde", "\xca\xfe\xba\xbe", "gpch",
					     "CPCH",	   "PERFILE2"};
	char start[9] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return false;
	bool is_read = read(fd, start, sizeof(start) - 1) > 0;

	close(fd);
	return (is_read && STARTS_WITH_ANY(start, starts)) || ends_with(path, ".pyc");
}

static bool has_any(const char *folder, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (path_exists(path_in(folder, names[i])))
			return true;
	return false;
}

bool folder_is_of_build(const char *folder)
{
	static const char *const marks[] = {"CMakeCache.txt", "build.ninja", "config.status",
					    ".rustc_info.json"};

	return has_any(folder, marks, COUNT_OF(marks));
}

bool folder_is_of_interpreter(const char *folder)
{
	static const char *const marks[] = {"pyvenv.cfg", "conda-meta"};

	return has_any(folder, marks, COUNT_OF(marks));
}

bool path_is_installed(const char *path)
{
	static const char *const places[] = {
		"/usr/bin",   "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include",
		"/usr/share", "/bin",	   "/sbin",    "/lib",	     "/lib64",	     "/etc",
		"/dev",	      "/proc",	   "/sys",     "/nix"};

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (path_below(path, places[i]))
			return true;
	return false;
}
