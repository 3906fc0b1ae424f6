/* Decides which revision a side was built from, when the user has named none, and says so. */
#include "base/path.h"
#include "source/origin.h"
#include "symbols/dwarf/landmarks.h"

enum {
	SHORT_ID = 10,
	LONGEST_SUBJECT = 72,
	/* Of a binary with more, only the units with samples are read. */
	MOST_SYMBOLS_TO_READ_ALL = 20000,
};

struct side_files {
	struct source_origin *origin;
	const struct source_side *given;
	struct pool *pool;
	struct idmap seen;
	binary_file_vec checked; /* those with samples, and the headers that they include */
	binary_file_vec others;
	VEC(struct build_facts) repositories;
};

/* gcc lists `<built-in>` as a file. */
static void add_file(struct side_files *side, binary_file_vec *list, struct binary *binary,
		     const struct source_file *file)
{
	uint32_t fresh = (uint32_t)side->seen.count;

	if (idmap_get_or_put(&side->seen, (uintptr_t)file, fresh) == fresh &&
	    !path_is_of_system(file->path) && *base_name(file->path) != '<')
		vec_push(side->pool, list, (struct binary_file){binary, file});
}

static const char *work_tree_of(struct source_origin *origin, const struct binary_file *use,
				const char **below)
{
	return origin_work_tree(origin, source_locate(origin, use->binary, use->file), below);
}

static void add_other_files(struct side_files *side, struct binary *binary)
{
	uint32_t fresh = (uint32_t)side->seen.count;
	size_t count = 0;

	if (idmap_get_or_put(&side->seen, (uintptr_t)binary, fresh) != fresh ||
	    binary_symbol_count(binary) > MOST_SYMBOLS_TO_READ_ALL)
		return;
	const struct source_file *const *files = functions_source_files(side->pool, binary, &count);

	for (size_t i = 0; i < count; i++)
		add_file(side, &side->others, binary, files[i]);
}

static void gather_files(struct side_files *side)
{
	binary_file_vec in_git = {0};

	vec_each (use, &side->given->files)
		if (work_tree_of(side->origin, use, NULL))
			vec_push(side->pool, &in_git, *use);
	vec_each (use, &in_git) {
		const source_file_vec *companions = functions_companions(use->binary, use->file);

		vec_each (companion, companions)
			add_file(side, &side->checked, use->binary, *companion);
	}
	vec_each (use, &in_git)
		add_other_files(side, use->binary);
}

static bool differs_from_disk(struct source_origin *origin, struct binary_file use,
			      const struct source_text *text)
{
	const struct source_text *now = NULL;

	error_free(source_text_from_file(origin->pool, source_locate(origin, use.binary, use.file),
					 &now));
	return text && (!now || now->hash != text->hash);
}

/* Reading every unit of a binary is dear, so it waits for a sign that something has changed. */
static bool may_need_history(struct side_files *side)
{
	bool shows_edit = false;

	vec_each (use, &side->checked) {
		const struct local_source *local =
			origin_local(side->origin, use->binary, use->file);

		if (local->belies_times || !origin_is_settled(side->origin, local))
			return true;
		shows_edit |= differs_from_disk(side->origin, *use, local->source.text);
	}
	if (side->given->files_of_later_build.count && !shows_edit)
		return true;
	vec_each (use, &side->others)
		if (origin_was_modified(side->origin, use->binary, use->file))
			return true;
	return false;
}

static struct build_facts *facts_of(struct side_files *side, const char *root)
{
	vec_each (facts, &side->repositories)
		if (same_text(facts->root, root))
			return facts;
	vec_push(side->pool, &side->repositories, (struct build_facts){.root = root});
	return vec_last(&side->repositories);
}

static void sort_into_repositories(struct side_files *side)
{
	struct source_origin *origin = side->origin;

	vec_each (use, &side->checked)
		origin->distrusts_times |=
			origin_local(origin, use->binary, use->file)->belies_times;
	vec_each (use, &side->checked) {
		const struct local_source *local = origin_local(origin, use->binary, use->file);
		struct built_file file = {use->binary, use->file,
					  NULL,	       local->source.text,
					  local->fit,  origin_is_settled(origin, local)};
		const char *root = work_tree_of(origin, use, &file.path);

		if (!root)
			continue;
		struct build_facts *facts = facts_of(side, root);

		facts->built_seconds =
			GREATER(facts->built_seconds, binary_mtime_ns(use->binary) / 1000000000);
		vec_push(side->pool, &facts->files, file);
	}
}

static bool is_all_settled(const struct build_facts *facts)
{
	vec_each (file, &facts->files)
		if (!file->is_settled)
			return false;
	return true;
}

/* Whether the other side was built in this work tree too, and would get the very same texts. */
static bool shows_no_edit(struct source_origin *origin, const struct build_facts *facts,
			  const struct source_side *given)
{
	bool shares_tree = false, has_doubt = false;

	vec_each (use, &given->files_of_later_build)
		shares_tree |= same_text(work_tree_of(origin, use, NULL), facts->root);
	vec_each (file, &facts->files) {
		if (!shares_tree ||
		    differs_from_disk(origin, (struct binary_file){file->binary, file->file},
				      file->local))
			return false;
		has_doubt |= file->local_fit.level != FIT_CHECKSUM;
	}
	return has_doubt;
}

static const char *describe(struct pool *pool, struct named_commit commit)
{
	return pool_printf(pool, "%.*s (%.*s)", SHORT_ID, commit.id, LONGEST_SUBJECT,
			   commit.subject);
}

/*
 * Files with no samples change all the time where no landmark is. They matter only if two builds
 * would otherwise seem to have the same sources.
 */
static const struct rival_file *weightiest_rival(const struct side_files *side,
						 const struct build_facts *facts,
						 const struct revision_finding *finding)
{
	vec_each (rival, &finding->rivals) {
		vec_each (use, &side->given->files) {
			const char *path = NULL;

			if (same_text(work_tree_of(side->origin, use, &path), facts->root) &&
			    same_text(path, rival->path))
				return rival;
		}
	}
	return facts->shows_no_edit && !finding->taken.id ? finding->rivals.items : NULL;
}

static void announce(const struct side_files *side, const struct build_facts *facts,
		     const struct revision_finding *finding, struct warnings *warnings)
{
	const struct source_side *given = side->given;
	const struct rival_file *rival = weightiest_rival(side, facts, finding);
	const char *taken =
		finding->taken.id ? describe(side->pool, finding->taken) : "the working tree";

	if (finding->taken.id)
		warnings_add(warnings, "found-revision",
			     "%s are taken from %s in %s%s; use %s to choose another revision",
			     given->title, taken, facts->root,
			     finding->is_partial ? ", which was checked out at the time of the "
						   "build but fits only some of the files"
						 : ", which fits the binary",
			     given->option);
	if (rival)
		warnings_add(
			warnings, "ambiguous-revision",
			"%s are taken from %s, but %s fits the binary too and differs at %s:%u. "
			"Name the one that was built with %s",
			given->title, taken, describe(side->pool, rival->commit), rival->path,
			rival->line, given->option);
}

void source_find_revision(struct source_origin *origin, const struct source_side *given,
			  struct warnings *warnings)
{
	SCRATCH_POOL(scratch, origin->pool);
	struct side_files side = {origin, given, scratch, .seen.pool = scratch};

	gather_files(&side);
	if (!may_need_history(&side))
		return;
	vec_each (use, &side.others)
		vec_push(scratch, &side.checked, *use);
	sort_into_repositories(&side);
	vec_each (facts, &side.repositories) {
		facts->is_later = given->is_later;
		facts->shows_no_edit = shows_no_edit(origin, facts, given);
		if (is_all_settled(facts) && !facts->shows_no_edit)
			continue;
		const struct revision_finding *finding = revision_find(origin->pool, facts);
		const char *id = finding->taken.id;

		announce(&side, facts, finding, warnings);
		vec_push(origin->pool, &origin->searched,
			 (struct searched_repository){
				 facts->root, finding,
				 id ? revision_create(origin->pool, id, facts->root) : NULL});
	}
}

const char *source_origin_revision(const struct source_origin *origin)
{
	if (origin->revision)
		return origin->place;
	vec_each (searched, &origin->searched)
		if (searched->revision)
			return searched->finding->taken.id;
	return NULL;
}
