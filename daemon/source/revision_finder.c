/*
 * An edit that moves nothing, such as that of a constant, fits a binary as well as the text before
 * it. So the reflog is asked first, and commits that fit equally but differ are reported.
 */
#include "source/revision_finder.h"

#include "base/hash.h"
#include "base/idmap.h"
#include "source/git_history.h"
#include "source/text_cache.h"

enum {
	/* Commits that fit lie together, but for those of other branches between them. */
	MISFITS_THAT_END_A_SEARCH = 64,
	MOST_FITTING = 1000,
	LONGEST_LEAP = 128,
	WORTHWHILE_LEAP = 8,
};

/* One version of one file. */
struct version {
	struct text_fit fit;
	bool is_local; /* it equals the local text */
};

struct tracked_file {
	const struct built_file *built;
	/* It is neither on disk nor in HEAD, so it may never have been in the repository. */
	bool is_gone;
	bool has_rival;
};

/* Less is better, member by member. */
struct commit_score {
	uint32_t commit;
	uint32_t misfits;	/* files that it lacks or has another text of */
	uint32_t misses;	/* landmarks that are out of place within their lines */
	uint32_t disagreements; /* settled files of which it has another version, and gone ones it
				   lacks */
	uint32_t replacements;	/* unsettled files of which it has another version that fits */
	uint32_t mends;		/* those of them whose local text does not fit */
};

struct finder {
	struct pool *pool;
	const struct build_facts *facts;
	struct git_history *history;
	VEC(struct tracked_file) files; /* in the order in which they are tried */
	struct idmap version_ids;
	VEC(struct version) versions;
	VEC(struct commit_score) fitting;
};

static uint32_t blob_of(struct finder *finder, const struct built_file *file, uint32_t commit)
{
	return git_history_blob(finder->history, commit, file->path);
}

static struct version version_of(struct finder *finder, const struct built_file *file,
				 uint32_t blob)
{
	if (blob == NO_ID)
		return (struct version){.fit.level = FIT_NONE};
	uint32_t id = idmap_get_or_put(
		&finder->version_ids, pack_ids((uint32_t)(file - finder->facts->files.items), blob),
		(uint32_t)finder->versions.count);

	if (id == finder->versions.count) {
		SCRATCH_POOL(scratch, finder->pool);
		const struct source_text *text = git_history_text(scratch, finder->history, blob);
		struct version version = {.fit.level = FIT_NONE};

		if (text)
			version = (struct version){fit_check(file->binary, file->file, text),
						   file->local &&
							   source_text_equals(text, file->local)};
		vec_push(finder->pool, &finder->versions, version);
	}
	return finder->versions.items[id];
}

/* Generated and untracked files say nothing of a commit. */
static void choose_files(struct finder *finder)
{
	uint32_t head = git_history_head(finder->history);

	vec_each (file, &finder->facts->files) {
		bool in_head = head != NO_ID && blob_of(finder, file, head) != NO_ID;

		if (in_head || (!file->local && !git_history_ignores(finder->history, file->path)))
			vec_push(finder->pool, &finder->files,
				 (struct tracked_file){file, .is_gone = !in_head});
	}
}

static struct commit_score score_commit(struct finder *finder, uint32_t commit)
{
	struct commit_score score = {.commit = commit};

	vec_each (tracked, &finder->files) {
		const struct built_file *file = tracked->built;
		uint32_t blob = blob_of(finder, file, commit);
		struct version version = version_of(finder, file, blob);

		if (file->is_settled) {
			score.disagreements += !version.is_local;
		} else if (blob == NO_ID && tracked->is_gone) {
			score.disagreements++;
		} else if (version.fit.level == FIT_NONE) {
			score.misfits++;
		} else {
			score.misses += version.fit.misses;
			score.replacements += !version.is_local;
			score.mends += !version.is_local && file->local_fit.level < FIT_UNKNOWN;
		}
	}
	return score;
}

static struct commit_score score_local_texts(const struct finder *finder)
{
	struct commit_score score = {.commit = NO_ID};

	vec_each (tracked, &finder->files) {
		const struct built_file *file = tracked->built;

		if (file->is_settled || tracked->is_gone)
			continue;
		score.misfits += file->local_fit.level == FIT_NONE;
		score.misses += file->local_fit.misses;
	}
	return score;
}

static int compare_fit(const struct commit_score *a, const struct commit_score *b)
{
	return a->misfits != b->misfits ? COMPARE(a->misfits, b->misfits)
					: COMPARE(a->misses, b->misses);
}

static int compare_scores(const struct commit_score *a, const struct commit_score *b)
{
	return compare_fit(a, b) ? compare_fit(a, b) : COMPARE(a->disagreements, b->disagreements);
}

/*
 * A file that rules the commit out, or NULL. With `is_strict`, the build is taken to have had no
 * uncommitted edits, so that every file has a say.
 */
static struct tracked_file *find_veto(struct finder *finder, uint32_t commit, bool is_strict)
{
	vec_each (tracked, &finder->files) {
		if (!is_strict && tracked->built->is_settled)
			continue;
		uint32_t blob = blob_of(finder, tracked->built, commit);

		if ((blob != NO_ID || !tracked->is_gone) &&
		    version_of(finder, tracked->built, blob).fit.level == FIT_NONE)
			return tracked;
	}
	return NULL;
}

/* The last place up to which the file seems to stay as it is at `place`. */
static size_t leap(struct finder *finder, const struct built_file *file, size_t place)
{
	uint32_t blob = blob_of(finder, file, git_history_nth(finder->history, place));
	bool overshot = false;

	for (size_t step = 1; step;) {
		uint32_t commit = git_history_nth(finder->history, place + step);

		if (commit != NO_ID && blob_of(finder, file, commit) == blob)
			place += step;
		else
			overshot = true;
		step = overshot ? step / 2 : LESSER(2 * step, (size_t)LONGEST_LEAP);
	}
	return place;
}

/* A file that seldom changes rules out many commits for each version that is read. */
static void reorder(struct finder *finder, struct tracked_file *veto, bool to_front)
{
	struct tracked_file *end = to_front ? finder->files.items : vec_last(&finder->files);
	struct tracked_file moved = *veto;

	if (to_front)
		memmove(end + 1, end, (size_t)(veto - end) * sizeof(*veto));
	else
		memmove(veto, veto + 1, (size_t)(end - veto) * sizeof(*veto));
	*end = moved;
}

/*
 * Adds the commits that fit and are not older than `since`. A strict search leaps, and so can miss
 * an edit that was soon undone, or that is on a short branch.
 */
static void search(struct finder *finder, int64_t since, bool is_strict)
{
	size_t last_fit = 0;
	uint32_t commit;

	for (size_t place = 0; (commit = git_history_nth(finder->history, place)) != NO_ID;
	     place++) {
		if (git_history_time(finder->history, commit) < since ||
		    finder->fitting.count == MOST_FITTING ||
		    (finder->fitting.count && place - last_fit > MISFITS_THAT_END_A_SEARCH))
			break;
		struct tracked_file *veto = find_veto(finder, commit, is_strict);

		if (!veto) {
			vec_push(finder->pool, &finder->fitting, score_commit(finder, commit));
			last_fit = place;
			continue;
		}
		size_t from = place;

		if (is_strict && !finder->fitting.count)
			place = leap(finder, veto->built, place);
		reorder(finder, veto,
			!is_strict || finder->fitting.count || place - from >= WORTHWHILE_LEAP);
	}
}

/* A file that changed after the build favours a commit that has another text of it. */
static struct commit_score best_checked_out(struct finder *finder)
{
	id_vec heads = git_history_heads_at(finder->history, finder->facts->built_seconds);
	struct commit_score best = {NO_ID, .misfits = UINT32_MAX};

	vec_each (head, &heads) {
		struct commit_score score = score_commit(finder, *head);
		int order = compare_scores(&score, &best);

		if (order < 0 || (order == 0 && !best.replacements))
			best = score;
	}
	return best;
}

/* Of equals, the last one before the build, or else the first one after it. */
static struct commit_score best_fitting(const struct finder *finder)
{
	struct commit_score best = {NO_ID, .misfits = UINT32_MAX};

	vec_each (score, &finder->fitting) {
		int order = compare_scores(score, &best);

		if (order < 0 || (order == 0 && git_history_time(finder->history, best.commit) >
							finder->facts->built_seconds))
			best = *score;
	}
	return best;
}

static const struct source_text *text_in(struct pool *pool, struct finder *finder,
					 const struct built_file *file, uint32_t commit)
{
	uint32_t blob = commit == NO_ID ? NO_ID : blob_of(finder, file, commit);

	return blob == NO_ID ? file->local : git_history_text(pool, finder->history, blob);
}

static struct named_commit name_commit(struct pool *pool, struct finder *finder, uint32_t commit)
{
	return (struct named_commit){git_history_id(pool, finder->history, commit),
				     git_history_subject(pool, finder->history, commit)};
}

struct rivalry {
	struct commit_score taken;
	/* The reflog vouches for it, so a text that was written after the build is no rival. */
	bool is_vouched_for;
	struct idmap compared;
};

static uint32_t rival_line(struct finder *finder, struct rivalry *rivalry,
			   const struct built_file *file, uint32_t rival)
{
	SCRATCH_POOL(scratch, finder->pool);
	uint32_t blob = blob_of(finder, file, rival), fresh = (uint32_t)rivalry->compared.count;

	if (blob == NO_ID || idmap_get_or_put(&rivalry->compared, blob, fresh) != fresh ||
	    (version_of(finder, file, blob).is_local &&
	     (rivalry->is_vouched_for || rivalry->taken.commit == NO_ID)))
		return 0;
	const struct source_text *taken = text_in(scratch, finder, file, rivalry->taken.commit);
	const struct source_text *other = text_in(scratch, finder, file, rival);

	return taken && other ? fit_first_difference(taken, other) : 0;
}

static void find_rivals(struct pool *pool, struct finder *finder, struct rivalry rivalry,
			struct revision_finding *out)
{
	/* Times can mislead, so if they leave two builds with no edit, they settle nothing. */
	bool doubts_all = finder->facts->shows_no_edit && rivalry.taken.commit == NO_ID;

	rivalry.compared.pool = finder->pool;
	vec_each (score, &finder->fitting) {
		if ((doubts_all ? compare_fit : compare_scores)(score, &rivalry.taken) > 0)
			continue;
		vec_each (tracked, &finder->files) {
			const struct built_file *file = tracked->built;
			bool is_open = !tracked->has_rival && !file->file->has_md5 &&
				       (doubts_all || !file->is_settled);
			uint32_t line =
				is_open ? rival_line(finder, &rivalry, file, score->commit) : 0;

			tracked->has_rival |= line != 0;
			if (line)
				vec_push(pool, &out->rivals,
					 (struct rival_file){
						 name_commit(pool, finder, score->commit),
						 pool_strdup(pool, file->path), line});
		}
	}
}

static const char *describe_failure(struct pool *pool, struct finder *finder)
{
	const char *gap = git_history_gap(pool, finder->history);

	return pool_printf(pool, "No commit of %s fits the whole build%s%s", finder->facts->root,
			   gap ? "; " : "", gap ? gap : "");
}

/* The local texts fit, and nothing speaks for a commit. */
static void keep_local_texts(struct pool *pool, struct finder *finder, struct commit_score local,
			     struct commit_score checked_out, struct revision_finding *out)
{
	uint32_t head = git_history_head(finder->history);

	if (checked_out.commit != NO_ID && checked_out.replacements)
		vec_push(finder->pool, &finder->fitting, checked_out);
	else if (finder->facts->shows_no_edit && head != NO_ID && !find_veto(finder, head, true))
		search(finder, INT64_MIN, true);
	find_rivals(pool, finder, (struct rivalry){.taken = local}, out);
}

static void decide(struct pool *pool, struct finder *finder, struct revision_finding *out)
{
	struct commit_score local = score_local_texts(finder), taken = best_checked_out(finder);
	bool local_fits = !local.misfits && !local.misses;
	bool is_vouched_for = !taken.misfits && !taken.misses;

	if (local_fits &&
	    (!is_vouched_for || !taken.replacements ||
	     (finder->facts->is_later && taken.commit == git_history_head(finder->history)))) {
		keep_local_texts(pool, finder, local, taken, out);
		return;
	}
	/* A later commit may hold edits that were not yet committed when the build was made. */
	search(finder, is_vouched_for ? finder->facts->built_seconds : INT64_MIN, true);
	if (!is_vouched_for && !finder->fitting.count)
		search(finder, INT64_MIN, false);
	struct commit_score best = best_fitting(finder);

	if (compare_scores(&best, &taken) < 0) {
		taken = best;
		is_vouched_for = false;
	}
	if (taken.misfits && !local_fits)
		out->failure = describe_failure(pool, finder);
	if (!(taken.misfits ? taken.mends : taken.replacements) ||
	    (!local_fits && !taken.misfits && compare_fit(&taken, &local) >= 0))
		return;
	out->taken = name_commit(pool, finder, taken.commit);
	out->is_partial = taken.misfits;
	find_rivals(pool, finder,
		    (struct rivalry){.taken = taken, .is_vouched_for = is_vouched_for}, out);
}

static struct cache_key key_of_search(const struct build_facts *facts, struct git_history *history)
{
	struct cache_key key = {CACHE_REVISION,
				{git_history_stamp(history), (uint64_t)facts->built_seconds,
				 pack_ids(facts->is_later, facts->shows_no_edit)}};

	vec_each (file, &facts->files) {
		uint64_t words[] = {fit_evidence_hash(file->binary, file->file),
				    file->local ? file->local->hash : 0, file->is_settled};

		key.words[3] += hash_bytes(words, sizeof(words), hash_text(file->path, 0));
	}
	return key;
}

const struct revision_finding *revision_find(struct pool *pool, const struct build_facts *facts)
{
	SCRATCH_POOL(scratch, pool);
	struct finder finder = {scratch, facts, .version_ids.pool = scratch};
	struct error *error = git_history_open(scratch, facts->root, &finder.history);

	if (error) {
		struct revision_finding *failed = pool_new(pool, struct revision_finding);

		failed->failure = pool_printf(pool, "The history was not searched: %s",
					      error_take_message(pool, error));
		return failed;
	}
	struct cache_key key = key_of_search(facts, finder.history);
	const struct revision_finding *cached = source_cache_find(pool, &key);

	if (cached)
		return cached;
	SCRATCH_POOL(contents, pool);
	struct revision_finding *finding = pool_new(contents, struct revision_finding);

	choose_files(&finder);
	if (finder.files.count)
		decide(contents, &finder, finding);
	source_cache_put(&key, source_cache_share(pool, TAKE(contents), finding));
	return finding;
}
