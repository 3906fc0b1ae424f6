#include "client/compare/experiment/edits.h"

#include <stdlib.h>

#include "client/base/folders.h"
#include "client/io/files.h"

/* Brackets that are still open after so many more hunks are taken to be in a string. */
#define MOST_HUNKS_BETWEEN_BRACKETS 8

static const char *next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return end + (*end != 0);
}

/* Reads "-7,2" or "+7". An empty span is numbered by the line before it. */
static struct line_span read_span(const char *text, char **end)
{
	size_t first = strtoul(text + 1, end, 10);
	size_t count = **end == ',' ? strtoul(*end + 1, end, 10) : 1;

	return (struct line_span){first - (count > 0), count};
}

/* Returns the line after the hunk. */
static const char *read_hunk(const char *line, struct edit *edit)
{
	struct builder texts[2] = {0};
	char *end;

	edit->is_hunk = true;
	edit->lines[FAST] = read_span(line + strlen("@@ "), &end);
	edit->lines[SLOW] = read_span(end + 1, &end);
	edit->heading = text_copy(end + strlen(" @@"), strcspn(end + strlen(" @@"), "\n"));
	for (line = next_line(line); *line && strchr("-+\\", *line); line = next_line(line))
		if (*line != '\\')
			builder_add(&texts[*line == '+'], line + 1,
				    (size_t)(next_line(line) - line) - 1);
	for (size_t side = 0; side < 2; side++)
		edit->texts[side] = builder_text(&texts[side]);
	return line;
}

/* How many more brackets the slow side of the hunk leaves open than the fast side. */
static long imbalance(const struct edit *edit)
{
	long open[2] = {0};

	for (size_t side = 0; side < 2; side++)
		for (const char *at = edit->texts[side]; *at; at++)
			open[side] += (strchr("({[", *at) || starts_with(at, "#if")) -
				      (strchr(")}]", *at) || starts_with(at, "#endif"));
	return open[SLOW] - open[FAST];
}

static void join_hunks(struct edit *first, const struct edit *next)
{
	for (size_t side = 0; side < 2; side++) {
		first->lines[side].count = next->lines[side].first + next->lines[side].count -
					   first->lines[side].first;
		first->texts[side] = text_format("%s%s", first->texts[side], next->texts[side]);
	}
}

/* A hunk that opens a block cannot be undone without the one that closes it. */
static void add_balanced(struct edits *edits, const struct edit *hunks, size_t count)
{
	for (size_t first = 0, last; first < count; first = last + 1) {
		long open = imbalance(&hunks[first]);

		for (last = first;
		     open && last + 1 < count && last - first < MOST_HUNKS_BETWEEN_BRACKETS;)
			open += imbalance(&hunks[++last]);
		last = open ? first : last;
		struct edit *edit = APPEND(edits->list, edits->count);

		*edit = hunks[first];
		for (size_t i = first + 1; i <= last; i++)
			join_hunks(edit, &hunks[i]);
	}
}

/* `patch` is at or before the part of this file, and is moved past it. */
static void add_edits_of_file(struct edits *edits, size_t number, const char **patch)
{
	const struct snapshot_file *sides = edits->files[number].sides;
	bool has_texts = S_ISREG(sides[FAST].mode) && S_ISREG(sides[SLOW].mode) &&
			 !same_text(sides[FAST].id, sides[SLOW].id);
	const char *mark = text_format("\nindex %s..%s", sides[FAST].id, sides[SLOW].id);
	const char *line = has_texts ? strstr(*patch, mark) : NULL;
	struct edit *hunks = NULL;
	size_t count = 0;

	while (line && *line && !starts_with(line, "diff ")) {
		if (starts_with(line, "@@ ")) {
			*APPEND(hunks, count) = (struct edit){.file = number};
			line = read_hunk(line, &hunks[count - 1]);
		} else {
			line = next_line(line);
		}
		*patch = line;
	}
	if (!count || sides[FAST].mode != sides[SLOW].mode ||
	    !same_text(sides[FAST].path, sides[SLOW].path))
		*APPEND(edits->list, edits->count) =
			(struct edit){.file = number, .texts = {"", ""}, .heading = ""};
	add_balanced(edits, hunks, count);
}

/* An entry is ":MODE MODE ID ID STATUS", and a path follows it; two, for a file that was moved. */
static void read_files(struct edits *edits, struct finished listed)
{
	for (const char *at = listed.output; at < listed.output + listed.length;) {
		struct snapshot_file *sides = APPEND(edits->files, edits->file_count)->sides;
		char *rest = text_format("%s", at + 1);

		for (size_t side = 0; side < 2; side++)
			sides[side].mode = (unsigned)strtoul(strsep(&rest, " "), NULL, 8);
		for (size_t side = 0; side < 2; side++)
			sides[side].id = strsep(&rest, " ");
		sides[FAST].path = at += strlen(at) + 1;
		sides[SLOW].path = at += *rest == 'R' ? strlen(at) + 1 : 0;
		at += strlen(at) + 1;
	}
}

struct edits edits_between(const struct repository *repository, const struct snapshot *fast,
			   const struct snapshot *slow)
{
	struct git_place place = repository_for_reading(repository);
	const char *from = snapshot_tree(repository, fast), *to = snapshot_tree(repository, slow);
	struct edits edits = {.repository = repository, .slow = slow};
	struct finished patch =
		git_run(place, GIT("diff-tree", "-p", "-M", "-U0", "--histogram",
				   "--inter-hunk-context=0", "--full-index", from, to));
	char *text = text_copy(patch.output, patch.length);

	/* git takes a file for text if its start has no NUL. */
	for (char *at = text; (at = memchr(at, 0, patch.length - (size_t)(at - text)));)
		*at = ' ';
	read_files(&edits, git_run(place, GIT("diff-tree", "-r", "-z", "-M", "--raw", from, to)));
	for (size_t file = 0; file < edits.file_count; file++)
		add_edits_of_file(&edits, file, (const char **)&text);
	return edits;
}

const char *edit_path(const struct edits *edits, const struct edit *edit)
{
	return edits->files[edit->file].sides[SLOW].path;
}

bool edit_is_at(const struct edit *edit, size_t first, size_t last, size_t slack)
{
	struct line_span lines = edit->lines[SLOW];

	/* A removal is at the lines on either side of it. */
	return !edit->is_hunk || (lines.first + (lines.count > 0) <= last + slack &&
				  first <= lines.first + GREATER(lines.count, 1) + slack);
}

static struct finished read_object(const struct repository *repository, const char *id)
{
	return git_run(repository_for_reading(repository), GIT("cat-file", "blob", id));
}

struct line_cursor {
	const char *at, *end;
	size_t line;
};

/* Moves on to a line, and adds what it passes to `out`, unless that is NULL. */
static void pass_lines(struct line_cursor *cursor, size_t line, struct builder *out)
{
	const char *start = cursor->at;

	for (; cursor->line < line && cursor->at < cursor->end; cursor->line++) {
		const char *end = memchr(cursor->at, '\n', (size_t)(cursor->end - cursor->at));

		cursor->at = end ? end + 1 : cursor->end;
	}
	if (out)
		builder_add(out, start, (size_t)(cursor->at - start));
}

/* Returns the id of the text. The edits from `first` to `end` are those of one file. */
static const char *undo_hunks(const struct edits *edits, const bool *set, size_t first, size_t end)
{
	const struct snapshot_file *sides = edits->files[edits->list[first].file].sides;
	struct line_cursor cursors[2];
	struct builder text = {0};

	for (size_t side = 0; side < 2; side++) {
		struct finished object = read_object(edits->repository, sides[side].id);

		cursors[side] =
			(struct line_cursor){object.output, object.output + object.length, 0};
	}
	for (size_t i = first; i < end; i++)
		for (size_t side = 2; set[i] && edits->list[i].is_hunk && side-- > 0;) {
			struct line_span lines = edits->list[i].lines[side];

			pass_lines(&cursors[side], lines.first, side == SLOW ? &text : NULL);
			pass_lines(&cursors[side], lines.first + lines.count,
				   side == FAST ? &text : NULL);
		}
	pass_lines(&cursors[SLOW], SIZE_MAX, &text);
	return snapshot_store_text(edits->repository, &text);
}

static void replace_file(struct snapshot *changes, const char *path, struct snapshot_file file)
{
	if (!same_text(path, file.path))
		*APPEND(changes->files, changes->count) = (struct snapshot_file){.path = path};
	*APPEND(changes->files, changes->count) = file;
}

struct snapshot edits_undo(const struct edits *edits, const bool *set)
{
	struct snapshot changes = {0};

	for (size_t first = 0, end; first < edits->count; first = end) {
		const struct edit *edit = &edits->list[first];
		const struct snapshot_file *sides = edits->files[edit->file].sides;
		size_t hunks = 0, undone = 0;

		for (end = first; end < edits->count && edits->list[end].file == edit->file;
		     end++) {
			hunks += edits->list[end].is_hunk;
			undone += edits->list[end].is_hunk && set[end];
		}
		bool undoes_rest = !edit->is_hunk && set[first];
		struct snapshot_file file = sides[undoes_rest ? FAST : SLOW];

		if (!undone && !undoes_rest)
			continue;
		file.id = undone == hunks ? sides[FAST].id
			  : undone	  ? undo_hunks(edits, set, first, end)
					  : sides[SLOW].id;
		replace_file(&changes, sides[SLOW].path, file);
	}
	return snapshot_with(edits->slow, changes.files, changes.count);
}

/* `ids` are those of the target, the slow and the fast text. Returns NULL if they are no texts. */
static const char *merge_texts(const struct repository *repository, const char *const ids[3])
{
	const char *paths[3];
	struct builder text = {0};

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct finished object = read_object(repository, ids[i]);

		paths[i] = text_format("%s/merged-%zu", repository->scratch, i);
		file_replace(paths[i], object.output, object.length);
	}
	struct finished merged =
		git_try(repository_for_reading(repository),
			GIT("merge-file", "--stdout", "--theirs", paths[0], paths[1], paths[2]));

	builder_add(&text, merged.output, merged.length);
	return merged.status == 0 ? snapshot_store_text(repository, &text) : NULL;
}

struct snapshot edits_undo_in(const struct repository *repository, const struct snapshot *fast,
			      const struct snapshot *slow, const struct snapshot *target)
{
	struct edits undone = edits_between(repository, fast, slow);
	struct edits later = edits_between(repository, slow, target);
	struct snapshot changes = {0};

	for (size_t i = 0; i < undone.file_count; i++) {
		const struct snapshot_file *sides = undone.files[i].sides;
		struct snapshot_file now = sides[SLOW], file = sides[FAST];

		for (size_t j = 0; j < later.file_count; j++)
			if (same_text(later.files[j].sides[FAST].path, sides[SLOW].path))
				now = later.files[j].sides[SLOW];
		if (sides[SLOW].mode && !now.mode)
			continue;
		if (same_text(file.path, sides[SLOW].path))
			file.path = now.path;
		const char *merged = S_ISREG(file.mode) && S_ISREG(sides[SLOW].mode) &&
						     !same_text(now.id, sides[SLOW].id)
					     ? merge_texts(repository,
							   (const char *const[]){
								   now.id, sides[SLOW].id, file.id})
					     : NULL;

		file.id = merged ? merged : file.id;
		replace_file(&changes, now.path, file);
	}
	return snapshot_with(target, changes.files, changes.count);
}

/* Where a line of a file has come to. One that was rewritten is where its hunk begins or ends. */
static size_t line_after(const struct edits *later, size_t file, size_t line, bool is_end)
{
	size_t moved = line;

	for (const struct edit *edit = later->list; edit < later->list + later->count; edit++) {
		struct line_span was = edit->lines[FAST], is = edit->lines[SLOW];

		if (edit->file != file || !edit->is_hunk || was.first + is_end > line)
			continue;
		moved = line >= was.first + was.count
				? is.first + is.count + line - was.first - was.count
				: is.first + (is_end ? is.count : 0);
	}
	return moved;
}

struct edits edits_located_in(const struct edits *edits, const struct snapshot *target)
{
	struct edits later = edits_between(edits->repository, edits->slow, target);
	struct edits located = {.repository = edits->repository, .slow = target};

	located.file_count = edits->file_count;
	located.files = memory_get((edits->file_count + 1) * sizeof(*located.files));
	for (size_t i = 0; i < edits->file_count; i++)
		located.files[i] = edits->files[i];
	for (size_t i = 0; i < edits->count; i++) {
		struct edit *edit = APPEND(located.list, located.count);
		struct line_span lines = edits->list[i].lines[SLOW];

		*edit = edits->list[i];
		for (size_t file = 0; file < later.file_count; file++) {
			if (!same_text(later.files[file].sides[FAST].path, edit_path(edits, edit)))
				continue;
			size_t first = line_after(&later, file, lines.first, false);
			size_t end = line_after(&later, file, lines.first + lines.count, true);

			located.files[edit->file].sides[SLOW] = later.files[file].sides[SLOW];
			edit->lines[SLOW] = (struct line_span){first, GREATER(end, first) - first};
		}
	}
	return located;
}

struct finished edits_patch(const struct repository *repository, const struct snapshot *from,
			    const struct snapshot *to)
{
	return git_run(repository_for_reading(repository),
		       GIT("diff-tree", "-p", "-M", "--binary", "--histogram",
			   snapshot_tree(repository, from), snapshot_tree(repository, to)));
}

/* Where the word before a definition's parameters or value ends. It begins at *start. */
static const char *find_defined_name(const char *line, const char **start)
{
	bool is_macro = starts_with(line, "#define ");
	const char *first = is_macro ? line + strlen("#define ") : line, *end = first;

	/* A method in Go begins with its receiver. */
	if (starts_with(line, "func ("))
		end += strcspn(line, ")\n");
	if (is_of_word(*first))
		end += strcspn(end, is_macro ? "( \t\n" : "([={;\n");
	while (end > first && !is_of_word(end[-1]))
		end--;
	for (*start = end; *start > line && is_of_word((*start)[-1]);)
		--*start;
	return end;
}

const char *name_defined_by(const char *line)
{
	const char *start, *end = find_defined_name(line, &start);

	return end - start > 2 ? text_copy(start, (size_t)(end - start)) : NULL;
}

const char *edit_function(const struct edit *edit)
{
	const char *heading = edit->heading + strspn(edit->heading, " \t");
	const char *start, *end = find_defined_name(heading, &start);

	/* A line that is not indented is in no function. */
	if (start == end || end[strspn(end, " ")] != '(' ||
	    !isspace((unsigned char)*edit->texts[edit->lines[SLOW].count > 0]))
		return NULL;
	while (start > heading && (is_of_word(start[-1]) || start[-1] == ':'))
		start--;
	return text_copy(start, (size_t)(end - start));
}
