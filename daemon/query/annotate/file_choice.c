#include "query/annotate/file_choice.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/inputs.h"
#include "base/job.h"
#include "base/path.h"

/* Two texts that have less than this in common are not versions of one file. */
#define VERSION_LIKENESS 0.4

enum {
	CANDIDATES_LISTED = 12,
	FUNCTIONS_SOUGHT = 8,
};

struct named_file {
	uint32_t file, side;
};

struct file_search {
	struct query *query;
	const char *name;
	const char *real_name; /* without links; `name` if there is no such file */
	bool exists;
	struct stat status;
	const struct source_text *text;
	VEC(struct named_file) best;
	const char *namesake; /* a recorded file of that name that proved to be another */
};

/* 0 if the member is not the file; the greatest wins. */
typedef size_t fitness(struct file_search *search, struct named_file candidate);

static const struct file_member *member_of(const struct file_search *search,
					   struct named_file candidate)
{
	return &search->query->pairs.files.items[candidate.file].sides[candidate.side];
}

static bool find_best(struct file_search *search, fitness *fit)
{
	const struct query *query = search->query;
	size_t best = 1;

	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		job_poll();
		for (uint32_t side = query->side_count; side-- > 0;) {
			struct named_file candidate = {file, side};
			size_t score =
				member_of(search, candidate)->file ? fit(search, candidate) : 0;

			if (score > best)
				search->best.count = 0;
			best = GREATER(best, score);
			if (score == best &&
			    (!search->best.count || vec_last(&search->best)->file != file))
				vec_push(query->pool, &search->best, candidate);
		}
	}
	return search->best.count > 0;
}

static bool is_the_file(const struct file_search *search, const char *path)
{
	struct stat status;

	if (!path || *path != '/')
		return false;
	return same_text(path, search->name) ||
	       (search->exists && input_stat(path, &status) &&
		status.st_dev == search->status.st_dev && status.st_ino == search->status.st_ino);
}

static size_t shared_suffix(const struct file_search *search, const struct file_member *member)
{
	size_t as_given = path_shared_suffix(member->path, search->name);
	size_t resolved = path_shared_suffix(member->path, search->real_name);

	return GREATER(as_given, resolved);
}

static size_t fit_path(struct file_search *search, struct named_file candidate)
{
	const struct file_member *member = member_of(search, candidate);

	return same_text(member->path, search->name) || same_text(member->file->path, search->name);
}

/* Through links, relative paths, and the folders and revisions of the sides. */
static size_t fit_identity(struct file_search *search, struct named_file candidate)
{
	const struct file_member *member = member_of(search, candidate);

	return is_the_file(search, member->path) ||
	       (shared_suffix(search, member) &&
		is_the_file(search,
			    pairs_source(search->query, candidate.file, candidate.side)->path));
}

static size_t fit_ending(struct file_search *search, struct named_file candidate)
{
	const struct file_member *member = member_of(search, candidate);
	size_t count = path_component_count(search->name);

	return count && (path_shared_suffix(member->path, search->name) == count ||
			 path_shared_suffix(member->file->path, search->name) == count);
}

/* Whether the text has the function's own name, less its scopes and template arguments. */
static bool mentions(const struct source_text *text, const char *name)
{
	const char *end = name + strcspn(name, "<({["), *start;

	while (end > name && !isalnum((unsigned char)end[-1]) && end[-1] != '_')
		end--;
	for (start = end; start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_');)
		start--;
	return memmem(text->bytes, text->size, start, (size_t)(end - start)) != NULL;
}

/* Without the built text, the functions that it defined are all there is to compare. */
static bool has_its_functions(const struct file_search *search, struct named_file candidate)
{
	const struct source_file *file = member_of(search, candidate)->file;
	size_t sought = 0, found = 0;

	vec_each (pair, &search->query->pairs.functions) {
		const struct name_entry *entry = pair->sides[candidate.side].entry;

		if (sought < FUNCTIONS_SOUGHT && entry && entry->function &&
		    entry->function->file == file) {
			sought++;
			found += mentions(search->text, entry->name);
		}
	}
	return 2 * found >= sought;
}

static bool has_checksum(const struct file_search *search, struct named_file candidate)
{
	const struct source_file *file = member_of(search, candidate)->file;

	return search->text && file->has_md5 && source_text_has_md5(search->text, file->md5);
}

static bool could_be_a_version(const struct file_search *search, struct named_file candidate)
{
	const struct source_text *built =
		pairs_source(search->query, candidate.file, candidate.side)->text;

	if (!search->text || (built && built->hash == search->text->hash))
		return true;
	if (!built)
		return has_its_functions(search, candidate);
	return source_text_similarity(search->query->pool, built, search->text) >= VERSION_LIKENESS;
}

static size_t fit_likeness(struct file_search *search, struct named_file candidate)
{
	const struct file_member *member = member_of(search, candidate);
	size_t shared = shared_suffix(search, member);

	if (!shared)
		return 0;
	if (has_checksum(search, candidate))
		return SIZE_MAX / 2 + shared;
	if (could_be_a_version(search, candidate))
		return shared;
	search->namesake = member->path;
	return 0;
}

static struct error *refuse_ambiguous(const struct file_search *search)
{
	struct buffer list = {.pool = search->query->pool};

	for (size_t i = 0; i < LESSER(search->best.count, (size_t)CANDIDATES_LISTED); i++)
		buffer_printf(&list, "%s%s", i ? ", " : "",
			      member_of(search, search->best.items[i])->path);
	if (search->best.count > CANDIDATES_LISTED)
		buffer_printf(&list, " and %zu more", search->best.count - CANDIDATES_LISTED);
	return error_new(ERROR_AMBIGUOUS_SOURCE,
			 "%s could be any of %zu recorded files; give --source one of these, or "
			 "use --source-map FROM=TO: %s",
			 search->name, search->best.count, buffer_text(&list));
}

static struct error *explain_absence(const struct file_search *search)
{
	struct query *query = search->query;

	if (!query->pairs.files.count)
		warnings_add(query->warnings, "no-lines",
			     "no sampled code has line information; build it with -g");
	if (!search->text && !search->exists)
		return error_new(ERROR_UNKNOWN_SOURCE,
				 "no sample is in a file whose path ends with %s, and there is no "
				 "such file here; %s",
				 search->name,
				 query->pairs.files.count
					 ? "'perfq report --sort srcfile' lists the files"
					 : "lines need a build with -g");
	if (search->namesake)
		warnings_add(query->warnings, "other-source",
			     "%s has samples, but its text is not like that of %s. If they are one "
			     "file, say so with --source-map FROM=TO",
			     search->namesake, search->name);
	return NULL;
}

/* A compiler records a file once for each path that leads to it. */
static void warn_of_other_paths(struct file_search *search, struct named_file chosen)
{
	const struct query *query = search->query;

	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		const struct file_member *member =
			&query->pairs.files.items[file].sides[chosen.side];

		if (file != chosen.file && member->file &&
		    same_text(base_name(member->path), base_name(search->name)) &&
		    is_the_file(search, member->path))
			warnings_add(query->warnings, "other-source",
				     "this file was also recorded as %s, and those samples are "
				     "left out; give --source that path to see them",
				     member->path);
	}
}

static void look_at_file(struct file_search *search)
{
	const char *resolved = input_real_path(search->query->pool, search->name);

	search->exists = resolved && input_stat(resolved, &search->status);
	if (search->exists)
		search->real_name = resolved;
}

static bool has_namesake(const struct file_search *search)
{
	vec_each (pair, &search->query->pairs.files)
		for (uint32_t side = 0; side < search->query->side_count; side++)
			if (pair->sides[side].file && shared_suffix(search, &pair->sides[side]))
				return true;
	return false;
}

static void guess(struct file_search *search)
{
	if (!has_namesake(search))
		return;
	if (!search->text && search->exists)
		error_free(source_text_from_file(search->query->pool, search->name, &search->text));
	if (find_best(search, fit_likeness) && !has_checksum(search, search->best.items[0]))
		warnings_add(search->query->warnings, "guessed-source",
			     "%s is assumed to be the recorded %s, as their paths end alike. "
			     "Confirm or correct that with --source-map FROM=TO",
			     search->name, member_of(search, search->best.items[0])->path);
}

struct error *file_choose(struct query *query, const char *name, const struct source_text *buffer,
			  struct file_choice *out)
{
	struct file_search search = {query, name, name, .text = buffer};
	bool by_suffix = false;

	if (*name == '/')
		look_at_file(&search);
	if (search.exists && S_ISDIR(search.status.st_mode))
		return error_new(ERROR_NOT_A_FILE, "%s is a folder; give --source a file", name);
	if (find_best(&search, fit_path)) {
		warn_of_other_paths(&search, search.best.items[0]);
	} else if (*name != '/') {
		while (starts_with(search.name, "./") || starts_with(search.name, "../"))
			search.name = strchr(search.name, '/') + 1;
		by_suffix = find_best(&search, fit_ending);
	} else if (!find_best(&search, fit_identity)) {
		by_suffix = true;
		guess(&search);
	}
	*out = (struct file_choice){.file = NO_ID};
	if (!search.best.count)
		return explain_absence(&search);
	if (search.best.count > 1)
		return refuse_ambiguous(&search);
	*out = (struct file_choice){search.best.items[0].file, search.best.items[0].side, by_suffix,
				    by_suffix ? search.text : NULL};
	return NULL;
}
