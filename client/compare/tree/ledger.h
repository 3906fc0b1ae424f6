/*
 * What a kept tree holds, and when each source was first read. A build's own rules cannot be
 * trusted to notice an edit. But what it made before it first read a file cannot depend on that
 * file, so a tree is brought up to date by removing all that was made since, and building again.
 */
#pragma once

#include "client/compare/tree/open_watch.h"
#include "client/compare/tree/snapshot.h"

#define NEVER INT64_MAX

struct ledger_item {
	struct snapshot_file file; /* the id is NULL for a product of the build */
	int64_t modified, size;
	int64_t time; /* when a source was first read, or NEVER; when a product was made */
	/* Of a source whose reading is to be seen again: its time until then; otherwise 0. */
	int64_t earlier_time;
};

struct ledger {
	const char *root;
	const char *setting; /* a hash of the build's command and environment */
	const char *head;    /* the commit that git gives the build */
	int64_t head_read, built_at;
	bool has_failed, has_changed_sources;
	bool has_used_network;	     /* such a ledger is never saved */
	struct command_line outside; /* files and folders elsewhere that the build may have read */
	struct ledger_item *items;   /* by path */
	size_t count;
};

/* One with no items if there is none, or if it is damaged or for another setting. */
struct ledger ledger_load(const char *path, const char *root, const char *setting);
void ledger_save(const struct ledger *ledger, const char *path);
/* NULL if there is none. */
struct ledger_item *ledger_find(const struct ledger *ledger, const char *name);

enum tree_state {
	TREE_EMPTY,
	TREE_PARTLY_BUILT,
	TREE_BUILT,
};

/*
 * Removes from the tree what runs have left, and what could differ for this snapshot. Sets `stale`
 * to the files that must be written.
 */
enum tree_state ledger_prepare(struct ledger *ledger, const struct snapshot *snapshot,
			       struct command_line *stale);
/* Call it when the files have been written. */
void ledger_begin_build(struct ledger *ledger, const struct snapshot *snapshot);
/* Takes in what was opened. None of it happened before `since`. Returns how many opens it saw. */
size_t ledger_note_reads(struct ledger *ledger, struct open_watch *watch, int64_t since);
void ledger_end_build(struct ledger *ledger, bool has_failed);
