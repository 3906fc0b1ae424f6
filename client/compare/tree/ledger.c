#include "client/compare/tree/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client/base/folders.h"
#include "client/io/files.h"

/* The file is a list of texts that each end with NUL. It is a cache, whose format can change. */
#define FORMAT "perfq ledger 1"

static void put_number(struct builder *text, int64_t number)
{
	git_put_entry(text, text_format("%" PRId64, number));
}

void ledger_save(const struct ledger *ledger, const char *path)
{
	/* What the build downloaded may have changed by the next comparison. */
	if (ledger->has_used_network)
		return;
	SCRATCH_ARENA();
	struct builder text = {0};

	git_put_entry(&text, FORMAT);
	git_put_entry(&text, ledger->setting);
	git_put_entry(&text, ledger->head);
	put_number(&text, ledger->head_read);
	put_number(&text, ledger->built_at);
	put_number(&text, ledger->has_failed);
	put_number(&text, ledger->has_changed_sources);
	for (size_t i = 0; i < ledger->outside.count; i++)
		git_put_entry(&text, ledger->outside.words[i]);
	git_put_entry(&text, "");
	for (const struct ledger_item *item = ledger->items; item < ledger->items + ledger->count;
	     item++) {
		git_put_entry(&text, item->file.path);
		git_put_entry(&text, item->file.id ? item->file.id : "");
		put_number(&text, item->file.mode);
		put_number(&text, item->modified);
		put_number(&text, item->size);
		put_number(&text, item->time);
	}
	git_put_entry(&text, "");
	git_put_entry(&text, FORMAT);
	file_replace(path, text.bytes, text.length);
}

struct field_reader {
	const char *at, *end;
};

static const char *next_text(struct field_reader *reader)
{
	const char *text = reader->at < reader->end ? reader->at : "";

	reader->at += reader->at < reader->end ? strlen(text) + 1 : 0;
	return text;
}

static int64_t next_number(struct field_reader *reader)
{
	return strtoll(next_text(reader), NULL, 10);
}

struct ledger ledger_load(const char *path, const char *root, const char *setting)
{
	struct ledger none = {.root = root, .setting = setting}, ledger = none;
	size_t length = 0;
	const char *text = file_try_read(path, &length);

	if (!text)
		return none;
	struct field_reader reader = {text, text + length};

	if (!same_text(next_text(&reader), FORMAT) || !same_text(next_text(&reader), setting))
		return none;
	ledger.head = next_text(&reader);
	ledger.head_read = next_number(&reader);
	ledger.built_at = next_number(&reader);
	ledger.has_failed = next_number(&reader);
	ledger.has_changed_sources = next_number(&reader);
	while (*(text = next_text(&reader)))
		command_line_add(&ledger.outside, text);
	while (*(text = next_text(&reader))) {
		struct ledger_item *item = APPEND(ledger.items, ledger.count);
		const char *id = next_text(&reader);

		item->file = (struct snapshot_file){text, *id ? id : NULL,
						    (unsigned)next_number(&reader)};
		item->modified = next_number(&reader);
		item->size = next_number(&reader);
		item->time = next_number(&reader);
	}
	return same_text(next_text(&reader), FORMAT) ? ledger : none;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct ledger_item *)a)->file.path,
		      ((const struct ledger_item *)b)->file.path);
}

struct ledger_item *ledger_find(const struct ledger *ledger, const char *name)
{
	return ledger->count ? bsearch(&(struct ledger_item){.file.path = name}, ledger->items,
				       ledger->count, sizeof(*ledger->items), by_path)
			     : NULL;
}

/* A folder's own time and size change with every file that comes and goes. */
static struct ledger_item as_on_disk(const struct ledger *ledger, struct ledger_item item)
{
	char path[PATH_MAX];
	struct stat status = {.st_size = -1};

	snprintf(path, sizeof(path), "%s/%s", ledger->root, item.file.path);
	if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
		status = (struct stat){0};
	item.modified = nanoseconds_of(status.st_mtim);
	item.size = status.st_size;
	return item;
}

static bool is_untouched(const struct ledger *ledger, const struct ledger_item *item)
{
	struct ledger_item now = as_on_disk(ledger, *item);

	return now.modified == item->modified && now.size == item->size;
}

/* A time in whole seconds comes from a file system that may have rounded it down. */
static int64_t time_made(const struct folder_walk *walk)
{
	struct statx birth;
	struct timespec time = walk->status->st_ctim;

	if (S_ISDIR(walk->status->st_mode))
		time = statx(AT_FDCWD, walk->path, 0, STATX_BTIME, &birth) == 0 &&
				       birth.stx_mask & STATX_BTIME
			       ? (struct timespec){birth.stx_btime.tv_sec, birth.stx_btime.tv_nsec}
			       : (struct timespec){0, 1};
	return nanoseconds_of(time) + (time.tv_nsec ? 0 : 2 * (int64_t)NS_PER_SECOND);
}

/* The private repositories are no products, unlike one that the build has cloned. */
static bool skips(struct folder_walk *walk)
{
	if (!same_text(base_name(walk->name), ".git"))
		return !*walk->name;
	folder_walk_skip(walk);
	return true;
}

/*
 * Removes the products made since `cut`, and what runs have left. A folder marked as a cache, such
 * as cargo's, keeps what a run compiled into it before then.
 */
static void remove_since(const struct ledger *ledger, int64_t cut)
{
	SCRATCH_ARENA();
	struct command_line folders = {0};
	const char *cache = NULL;

	FOLDER_WALK (walk, ledger->root) {
		if (skips(&walk))
			continue;
		const struct ledger_item *item = ledger_find(ledger, walk.name);
		bool is_folder = S_ISDIR(walk.status->st_mode);

		if (cache && !path_below(walk.name, cache))
			cache = NULL;
		if (!cache && is_folder && path_exists(path_in(walk.path, "CACHEDIR.TAG")))
			cache = text_format("%s", walk.name);
		if (item ? item->file.id || item->time < cut : cache && time_made(&walk) < cut)
			continue;
		if (is_folder && chmod(walk.path, walk.status->st_mode | S_IRWXU) == 0)
			command_line_add(&folders, text_format("%s", walk.path));
		else
			remove(walk.path);
	}
	for (size_t i = folders.count; i-- > 0;)
		remove(folders.words[i]);
}

/* Returns the time from which the build must be done again: NEVER, or 0 for all of it. */
static int64_t find_cut(const struct ledger *ledger, const struct snapshot *snapshot,
			struct command_line *stale)
{
	const char *head = snapshot->parts[0].head;
	int64_t cut = same_text(ledger->head, head ? head : "") ? NEVER : ledger->head_read;
	size_t sources = 0;

	for (const struct ledger_item *item = ledger->items; item < ledger->items + ledger->count;
	     item++) {
		const struct snapshot_file *wanted = snapshot_find(snapshot, item->file.path);
		bool is_intact = is_untouched(ledger, item);

		sources += item->file.id != NULL;
		if (is_intact && (!item->file.id || snapshot_files_are_equal(&item->file, wanted)))
			continue;
		/* A build can depend on a name, a mode or a link without opening the file. */
		if (!item->file.id || !wanted || wanted->mode != item->file.mode ||
		    !S_ISREG(wanted->mode))
			return 0;
		command_line_add(stale, wanted->path);
		cut = LESSER(cut, item->time);
	}
	/* A step such as `patch` would change its source a second time. */
	if (ledger->has_changed_sources && (stale->count || cut != NEVER || ledger->has_failed))
		return 0;
	return sources == snapshot->count && sources ? cut : 0;
}

enum tree_state ledger_prepare(struct ledger *ledger, const struct snapshot *snapshot,
			       struct command_line *stale)
{
	*stale = (struct command_line){0};
	int64_t cut = find_cut(ledger, snapshot, stale);

	if (cut) {
		remove_since(ledger, cut);
		for (struct ledger_item *item = ledger->items; item < ledger->items + ledger->count;
		     item++)
			if (item->file.id && item->time >= cut && item->time != NEVER) {
				item->earlier_time = item->time;
				item->time = NEVER;
			}
		ledger->head_read = ledger->head_read < cut ? ledger->head_read : NEVER;
		return stale->count || cut != NEVER || ledger->has_failed ? TREE_PARTLY_BUILT
									  : TREE_BUILT;
	}
	folder_remove(ledger->root);
	*ledger = (struct ledger){ledger->root, ledger->setting, .head_read = NEVER};
	*stale = (struct command_line){0};
	for (size_t i = 0; i < snapshot->count; i++)
		command_line_add(stale, snapshot->files[i].path);
	return TREE_EMPTY;
}

void ledger_begin_build(struct ledger *ledger, const struct snapshot *snapshot)
{
	struct ledger_item *items = NULL;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->count; i++) {
		const struct ledger_item *known = ledger_find(ledger, snapshot->files[i].path);

		*APPEND(items, count) = as_on_disk(
			ledger, (struct ledger_item){
					snapshot->files[i], .time = known ? known->time : NEVER,
					.earlier_time = known ? known->earlier_time : 0});
	}
	ledger->items = items;
	ledger->count = count;
	ledger->head = snapshot->parts[0].head ? snapshot->parts[0].head : "";
}

size_t ledger_note_reads(struct ledger *ledger, struct open_watch *watch, int64_t since)
{
	size_t count = 0;

	for (const char *name; (name = open_watch_next(watch)); count++) {
		struct ledger_item *item = ledger_find(ledger, name);

		if (item && item->file.id)
			item->time = LESSER(item->time, since);
		else if (same_text(name, ".git/HEAD"))
			ledger->head_read = LESSER(ledger->head_read, since);
	}
	if (!watch->has_gaps)
		return count;
	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->items[i].file.id)
			ledger->items[i].time = LESSER(ledger->items[i].time, since);
	ledger->head_read = LESSER(ledger->head_read, since);
	return count + 1;
}

void ledger_end_build(struct ledger *ledger, bool has_failed)
{
	struct ledger sources = *ledger;

	ledger->has_failed = has_failed;
	ledger->built_at = file_clock_now();
	for (size_t i = 0; i < ledger->count; i++) {
		struct ledger_item *item = &ledger->items[i];

		ledger->has_changed_sources |= !is_untouched(ledger, item);
		*item = as_on_disk(ledger, *item);
		/* A cache such as ccache can use a file again without opening it. */
		if (item->time == NEVER && item->earlier_time && !has_failed)
			item->time = item->earlier_time;
	}
	FOLDER_WALK (walk, ledger->root)
		if (!skips(&walk) && !ledger_find(&sources, walk.name))
			*APPEND(ledger->items, ledger->count) = as_on_disk(
				ledger, (struct ledger_item){{text_format("%s", walk.name), NULL,
							      walk.status->st_mode},
							     .time = time_made(&walk)});
	if (ledger->count)
		qsort(ledger->items, ledger->count, sizeof(*ledger->items), by_path);
}
