/* The files of one version of the project, with those of its submodules among them. */
#pragma once

#include <sys/stat.h>

#include "client/compare/tree/repository.h"

/* git's mode for a submodule. In a snapshot it marks one that the user does not have. */
#define MODE_SUBMODULE 0160000

struct snapshot_file {
	const char *path, *id;
	unsigned mode; /* as git has it */
};

/* A repository within the snapshot. */
struct snapshot_part {
	const char *path; /* "" for the outermost */
	const char *git_folder, *head;
};

struct snapshot {
	struct snapshot_file *files; /* by path */
	size_t count;
	struct snapshot_part *parts; /* each comes before those inside it */
	size_t part_count;
	const char *commit; /* NULL unless it is exactly that commit */
};

struct snapshot snapshot_of_commit(const struct repository *repository, const char *commit);
/* With uncommitted and untracked files, but none that git ignores or that a build has made. */
struct snapshot snapshot_of_working_tree(const struct repository *repository);

/* NULL if there is none. */
const struct snapshot_file *snapshot_find(const struct snapshot *snapshot, const char *path);
bool snapshot_files_are_equal(const struct snapshot_file *a, const struct snapshot_file *b);
/* The paths of the files that differ, or that only one has. */
struct command_line snapshot_differences(const struct snapshot *a, const struct snapshot *b);
/* A copy in which these files replace their namesakes. One whose mode is 0 is removed. */
struct snapshot snapshot_with(const struct snapshot *base, const struct snapshot_file *files,
			      size_t count);
/* The line by which `git update-index -z --index-info` adds a file. */
void snapshot_put_index_entry(struct builder *input, const struct snapshot_file *file);
/* Writes a new index of all its files, and returns `place` with that index. */
struct git_place snapshot_index(const struct repository *repository,
				const struct snapshot *snapshot, struct git_place place);
/* Writes it as one git tree, and returns the id. */
const char *snapshot_tree(const struct repository *repository, const struct snapshot *snapshot);
/* Stores a text as an object, and returns the id. */
const char *snapshot_store_text(const struct repository *repository, const struct builder *text);
