#include "source/package.h"

#include <ctype.h>

static const char *past(const char *path, const char *part)
{
	const char *found = strstr(path, part);

	return found ? found + strlen(part) : NULL;
}

/* The folder is NAME-VERSION. A name has no dot, and the version has one after its first number. */
static struct package crate_in(struct pool *pool, const char *folder)
{
	const char *end = strchr(folder, '/'), *dash = strchr(folder, '.');

	if (!end || !dash || dash > end)
		return (struct package){0};
	while (dash > folder && isdigit((unsigned char)dash[-1]))
		dash--;
	if (dash == folder || *--dash != '-')
		return (struct package){0};
	return (struct package){pool_strndup(pool, folder, (size_t)(dash - folder)),
				pool_strndup(pool, dash + 1, (size_t)(end - dash - 1))};
}

/* The folders are NAME-HASH/COMMIT. */
static struct package checkout_in(struct pool *pool, const char *folder)
{
	const char *end = strchr(folder, '/');
	const char *dash = end ? memrchr(folder, '-', (size_t)(end - folder)) : NULL;

	return dash ? (struct package){pool_strndup(pool, folder, (size_t)(dash - folder)),
				       pool_strndup(pool, end + 1, strcspn(end + 1, "/"))}
		    : (struct package){0};
}

/* The folders are MODULE@VERSION, and the cache spells a capital as ! and the small letter. */
static struct package module_in(struct pool *pool, const char *folder)
{
	const char *at = strstr(folder, "@v");

	if (!at || !isdigit((unsigned char)at[2]))
		return (struct package){0};

	char *name = pool_strndup(pool, folder, (size_t)(at - folder)), *end = name;

	for (const char *letter = name; *letter; letter++) {
		bool is_capital = *letter == '!' && letter[1];

		letter += is_capital;
		*end++ = (char)(is_capital ? toupper((unsigned char)*letter) : *letter);
	}
	*end = '\0';
	return (struct package){name, pool_strndup(pool, at + 1, strcspn(at + 1, "/"))};
}

struct package package_of_path(struct pool *pool, const char *path)
{
	const char *below;

	if (ends_with(path, ".go") || ends_with(path, ".s"))
		return module_in(pool, (below = past(path, "/pkg/mod/")) ? below : path);
	if ((below = past(path, "/registry/src/")) && (below = past(below, "/")))
		return crate_in(pool, below);
	if ((below = past(path, "cargo/registry/")))
		return crate_in(pool, below);
	if ((below = past(path, "/git/checkouts/")))
		return checkout_in(pool, below);
	return (struct package){0};
}

static bool lists_packages(const char *path)
{
	const char *name = base_name(path);

	return same_text(name, "Cargo.lock") || same_text(name, "Cargo.toml") ||
	       same_text(name, "go.mod");
}

/* Cargo's lock file has the name on the line before the version. */
const struct range_line *package_line_of(struct revision_range *range, struct package package)
{
	range_line_vec lines =
		range ? revision_range_lines(range, lists_packages) : (range_line_vec){0};

	vec_each (line, &lines)
		if (line->side == LINE_NEW && strstr(line->text, package.version) &&
		    (strstr(line->text, package.name) || strstr(line->above, package.name)))
			return line;
	return NULL;
}
