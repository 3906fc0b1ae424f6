/* Decides which revision a side was built from, when the user has named none, and says so. */
#include "base/path.h"
#include "source/origin.h"
#include "source/revision_finder.h"
#include "symbols/dwarf/landmarks.h"

enum {
	SHORT_ID = 10,
	LONGEST_SUBJECT = 72,
};

struct side_files {
	struct source_origin *origin;
	struct pool *pool;
	struct idmap seen;
	VEC(struct built_file) all;
	VEC(struct build_facts) repositories;
};

static void add_file(struct side_files *side, struct binary *binary, const struct source_file *file,
		     bool is_sampled)
{
	uint32_t fresh = (uint32_t)side->all.count;

	if (!path_is_of_system(file->path) &&
	    idmap_get_or_put(&side->seen, (uintptr_t)file, fresh) == fresh)
		vec_push(side->pool, &side->all,
			 (struct built_file){
				 .binary = binary, .file = file, .is_sampled = is_sampled});
}

static void gather_files(struct side_files *side, const struct source_side *given)
{
	vec_each (use, &given->files)
		add_file(side, use->binary, use->file, true);
	vec_each (use, &given->files) {
		const source_file_vec *companions = functions_companions(use->binary, use->file);

		vec_each (companion, companions)
			add_file(side, use->binary, *companion, false);
	}
	vec_each (file, &side->all)
		side->origin->distrusts_times |=
			origin_local(side->origin, file->binary, file->file)->belies_times;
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
	vec_each (file, &side->all) {
		const struct local_source *local =
			origin_local(side->origin, file->binary, file->file);
		const char *root = origin_work_tree(side->origin, local->source.path, &file->path);

		if (!root)
			continue;
		struct build_facts *facts = facts_of(side, root);

		file->local = local->source.text;
		file->local_fit = local->fit;
		file->is_settled = origin_is_settled(side->origin, local);
		facts->built_seconds =
			GREATER(facts->built_seconds, binary_mtime_ns(file->binary) / 1000000000);
		vec_push(side->pool, &facts->files, *file);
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
		shares_tree |= same_text(
			origin_work_tree(origin, source_locate(origin, use->binary, use->file),
					 NULL),
			facts->root);
	vec_each (file, &facts->files) {
		const struct source_text *now = NULL;

		if (shares_tree)
			error_free(source_text_from_file(
				origin->pool, source_locate(origin, file->binary, file->file),
				&now));
		if (!now || !file->local || now->hash != file->local->hash)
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

static void announce(struct pool *pool, const struct source_side *side, const char *root,
		     const struct revision_finding *finding, struct warnings *warnings)
{
	const char *taken = finding->taken.id ? describe(pool, finding->taken) : "the working tree";

	if (finding->taken.id)
		warnings_add(warnings, "found-revision",
			     "%s are taken from %s in %s, which %s; %s names another revision",
			     side->title, taken, root,
			     finding->is_partial ? "was checked out at the time of the build"
						 : "fits the binary",
			     side->option);
	if (finding->rival.id)
		warnings_add(
			warnings, "ambiguous-revision",
			"%s are taken from %s, but %s fits the binary too and differs at %s:%u. "
			"Name the one that was built with %s",
			side->title, taken, describe(pool, finding->rival), finding->rival_path,
			finding->rival_line, side->option);
}

void source_find_revision(struct source_origin *origin, const struct source_side *given,
			  struct warnings *warnings)
{
	if (origin->place)
		return;
	SCRATCH_POOL(scratch, origin->pool);
	struct side_files side = {origin, scratch, .seen.pool = scratch};

	gather_files(&side, given);
	sort_into_repositories(&side);
	vec_each (facts, &side.repositories) {
		facts->is_later = given->is_later;
		facts->shows_no_edit = shows_no_edit(origin, facts, given);
		if (is_all_settled(facts) && !facts->shows_no_edit)
			continue;
		const struct revision_finding *finding = revision_find(origin->pool, facts);
		const char *id = finding->taken.id;

		announce(scratch, given, facts->root, finding, warnings);
		vec_push(origin->pool, &origin->searched,
			 (struct searched_repository){
				 facts->root, id,
				 id ? revision_create(origin->pool, id, facts->root) : NULL,
				 finding->failure});
	}
}

const char *source_origin_revision(const struct source_origin *origin)
{
	if (origin->revision)
		return origin->place;
	vec_each (searched, &origin->searched)
		if (searched->id)
			return searched->id;
	return NULL;
}
