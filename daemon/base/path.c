#include "base/path.h"

/* Steps `end` back over one component, and returns its size: 0 when there are no more. */
static size_t step_back(const char *path, const char **end)
{
	while (*end > path && (*end)[-1] == '/')
		--*end;
	const char *last = *end;

	while (*end > path && (*end)[-1] != '/')
		--*end;
	return (size_t)(last - *end);
}

size_t path_component_count(const char *path)
{
	return path_shared_suffix(path, path);
}

size_t path_shared_suffix(const char *a, const char *b)
{
	const char *in_a = a + strlen(a), *in_b = b + strlen(b);

	for (size_t count = 0;; count++) {
		size_t size = step_back(a, &in_a);

		if (!size || size != step_back(b, &in_b) || memcmp(in_a, in_b, size) != 0)
			return count;
	}
}

char *path_join(struct pool *pool, const char *folder, const char *rest)
{
	bool needs_slash = *folder && *rest && !ends_with(folder, "/");

	return pool_printf(pool, "%s%s%s", folder, needs_slash ? "/" : "", rest);
}

char *path_tidy(char *path)
{
	bool absolute = *path == '/';
	char *root = path + absolute, *kept = root, *out = root;

	for (const char *part = root; *part;) {
		size_t length = strcspn(part, "/");
		const char *next = part + length + (part[length] == '/');
		bool up = length == 2 && starts_with(part, "..");

		if (up && out > kept) {
			while (out > kept && *--out != '/')
				;
		} else if (length && !(length == 1 && *part == '.') && !(up && absolute)) {
			if (out > root)
				*out++ = '/';
			memmove(out, part, length);
			out += length;
			kept = up ? out : kept;
		}
		part = next;
	}
	*out = '\0';
	return path;
}

bool path_is_of_system(const char *path)
{
	static const char *const starts[] = {
		"/lib/",
		"/lib64/",
		"/usr/local/include/",
		"/usr/local/lib/",
		"/usr/local/go/",
		"GOROOT/",
		"GOMODCACHE/",
		"/rustc/",
		"/rust/deps/",
		"/usr/src/rustc-",
		"/usr/share/",
		"/usr/bin/",
		"/usr/sbin/",
		"/nix/store/",
		/* Scripts that are built into a runtime, or that a program made up. */
		"node:",
		"jrt:/",
		"<",
		"[eval",
		"evalmachine.",
		"_testmain.go",
	};
	/* These also turn up below a sysroot, a toolchain's folder or a home. */
	static const char *const parts[] = {
		"/usr/include/",   "/usr/lib/",
		"/usr/lib64/",	   "/lib/gcc/",
		"/lib/clang/",	   "/include/c++/",
		"cargo/registry/", "/lib/rustlib/",
		"/go/pkg/mod/",	   "cargo/git/checkouts/",
		"/lib/python3.",   "/site-packages/",
		"/node_modules/",
	};

	/* Go's name for the file of code that has none. */
	if (same_text(path, "?") || STARTS_WITH_ANY(path, starts))
		return true;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(path, parts[i]))
			return true;
	return false;
}
