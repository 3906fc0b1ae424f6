/*
 * Reads folded stacks: on each line the frames from the outermost in, with semicolons between them,
 * and then a count. The marks that py-spy and async-profiler add to frames are understood.
 */
#include <ctype.h>

#include "base/job.h"
#include "import/readers.h"
#include "symbols/jit/jit_names.h"

struct folded_reader {
	struct import_builder *builder;
	struct import_event event;
	struct interner frame_texts, task_keys;
	id_vec frames_of_texts, stack;
	size_t line_number, lines_with_two_counts;
	int64_t total;
};

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static struct cursor trimmed(struct cursor text)
{
	while (text.at < text.end && is_blank(*text.at))
		text.at++;
	while (text.at < text.end && is_blank(text.end[-1]))
		text.end--;
	return text;
}

/* Takes what comes before the separator, or else all, and steps over the separator. */
static struct cursor take_until(struct cursor *text, int separator)
{
	const uint8_t *end = memchr(text->at, separator, cursor_left(text));
	struct cursor part = cursor_split(text, (size_t)((end ? end : text->end) - text->at));

	text->at += end != NULL;
	return part;
}

/* The next line that is neither empty nor a comment; an empty one at the end. */
static struct cursor take_line(struct cursor *text, size_t *line_number)
{
	while (cursor_left(text)) {
		struct cursor line = take_until(text, '\n');

		++*line_number;
		while (line.at < line.end && line.end[-1] == '\r')
			line.end--;
		line = trimmed(line);
		/* A private method of JavaScript begins with `#` too. */
		if (cursor_left(&line) &&
		    (*line.at != '#' ||
		     (cursor_left(&line) > 1 && isalpha(line.at[1]) && isdigit(line.end[-1]))))
			return line;
	}
	return *text;
}

/* Takes the last word off the line if it is a number, which may have a sign and a fraction. */
static bool take_number(struct cursor *line, struct cursor *out)
{
	const uint8_t *start = line->end;

	while (start > line->at && (isdigit(start[-1]) || start[-1] == '.' || start[-1] == ','))
		start--;
	if (start == line->end || !isdigit(*start))
		return false;
	start -= start > line->at && start[-1] == '-';
	if (start > line->at && !is_blank(start[-1]))
		return false;
	*out = (struct cursor){.at = start, .end = line->end};
	*line = trimmed((struct cursor){.at = line->at, .end = start});
	return true;
}

bool folded_recognise(struct cursor head)
{
	size_t line_number = 0;
	struct cursor line = take_line(&head, &line_number), count;

	for (const uint8_t *at = line.at; at < line.end; at++)
		if (*at < ' ' && !isspace(*at) && *at != '\033')
			return false;
	/* Go's profiles as text begin with a heading such as `goroutine profile: total 4`. */
	if (memmem(line.at, cursor_left(&line), " profile: ", strlen(" profile: ")))
		return false;
	return take_number(&line, &count) || (line.end == head.end && cursor_left(&line) &&
					      memchr(line.at, ';', cursor_left(&line)));
}

static struct error *bad_line(const struct folded_reader *reader, const char *fault)
{
	return error_new(ERROR_CORRUPT, "%s has folded stacks, but line %zu %s",
			 reader->builder->path, reader->line_number, fault);
}

static struct error *parse_count(struct folded_reader *reader, struct cursor text, uint64_t *out)
{
	bool overflows = false;

	if (*text.at == '-')
		return bad_line(reader, "has a negative count, as a difference of two profiles "
					"does; name those two instead");
	for (*out = 0; text.at < text.end && isdigit(*text.at); text.at++)
		overflows |= __builtin_mul_overflow(*out, 10, out) ||
			     __builtin_add_overflow(*out, *text.at - '0', out);
	/* `2.0` is whole, but `2.000` may be two thousand. */
	if (cursor_left(&text) && cursor_left(&text) != 4 && *text.at == '.')
		for (text.at++; text.at < text.end && *text.at == '0';)
			text.at++;
	if (cursor_left(&text))
		return bad_line(reader, "has a count with a fraction or a separator; write whole "
					"numbers, in a smaller unit if need be");
	if (overflows || __builtin_add_overflow(reader->total, *out, &reader->total))
		return bad_line(reader, "takes the sum of the counts beyond 63 bits");
	return NULL;
}

/* Splits py-spy's `name (file:line)` and `name (file)`, in place. */
static struct import_function split_place(char *text, uint32_t *line)
{
	struct import_function function = {.name = text};
	char *open = strstr(text, " (");

	if (!open || !ends_with(text, ")"))
		return function;
	char *close = text + strlen(text) - 1, *digits = close, *path = open + 2;

	while (isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits < close && digits[-1] == ':' && digits - 1 > path) {
		*line = (uint32_t)LESSER(strtoul(digits, NULL, 10), INT32_MAX);
		close = digits - 1;
	} else if (!ends_with(text, ".py)")) {
		return function;
	}
	*open = *close = '\0';
	function.path = path;
	return function;
}

static const char *kept(struct import_builder *builder, const char *text)
{
	return text ? import_text(builder, text, strlen(text)) : NULL;
}

static uint32_t add_frame(struct import_builder *builder, struct cursor bytes)
{
	char *text =
		pool_strdup(builder->scratch, import_text(builder, bytes.at, cursor_left(&bytes)));
	size_t length = strlen(text);
	bool in_kernel = ends_with(text, "_[k]");
	uint32_t line = 0;

	/* The other marks say how the code was compiled, which differs from sample to sample. */
	if (length > 4 && starts_with(text + length - 4, "_[") && text[length - 1] == ']' &&
	    strchr("kjiw01", text[length - 2]))
		text[length - 4] = '\0';
	struct import_function function = split_place(text, &line);
	uint32_t binary = import_binary(builder, in_kernel ? IMPORT_KERNEL : IMPORT_PROGRAM,
					(struct build_id){0}, true);

	function.name = kept(builder, jit_function_name(builder->scratch, function.name));
	function.path = kept(builder, function.path);
	struct import_level level = {import_function(builder, binary, function), line,
				     line ? function.path : NULL};

	return import_named_frame(builder, binary, &level, 1);
}

static uint32_t frame_of(struct folded_reader *reader, struct cursor text)
{
	uint32_t id = interner_add(&reader->frame_texts, text.at, cursor_left(&text));

	if (id == reader->frames_of_texts.count)
		vec_push(reader->builder->scratch, &reader->frames_of_texts,
			 add_frame(reader->builder, text));
	return reader->frames_of_texts.items[id];
}

static bool begins(struct cursor text, const char *prefix)
{
	return cursor_left(&text) > strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

/*
 * An outermost frame may name a process or a thread, by a number that the next run will not have:
 * `process 12:"python app.py"` and `thread (12): main` of py-spy, and `[main tid=12]` of
 * async-profiler.
 */
static bool take_task(struct import_builder *builder, struct cursor frame, struct import_task *task)
{
	if (!begins(frame, "process ") && !begins(frame, "thread (") && !begins(frame, "["))
		return false;
	const char *text = import_text(builder, frame.at, cursor_left(&frame));
	const char *mark = *text == '[' ? strstr(text, "tid=") : strpbrk(text, " ");
	char *end;

	if (!mark)
		return false;
	const char *digits = mark + strcspn(mark, "=( ") + 1;
	int32_t number = (int32_t)(strtoull(digits + (*digits == '('), &end, 0) & INT32_MAX);

	if (!isdigit((unsigned char)end[-1]) && !(*text == 't' && isxdigit((unsigned char)end[-1])))
		return false;
	if (*text == 'p' && *end == ':') {
		task->pid = number;
	} else if (*text == 't' && *end == ')') {
		task->tid = number;
		task->comm = starts_with(end, "): ") ? kept(builder, end + 3) : NULL;
	} else if (*text == '[' && same_text(end, "]")) {
		task->tid = number;
		task->comm = import_text(builder, text + 1, (size_t)GREATER(mark - text - 2, 0));
	} else {
		return false;
	}
	return true;
}

static uint32_t task_id(struct folded_reader *reader, struct import_task task)
{
	struct import_builder *builder = reader->builder;
	uint32_t id = interner_add(&reader->task_keys, &task, sizeof(task));

	if (id < builder->import->tasks.count)
		return id;
	task.comm = task.comm ? pool_strdup(builder->pool, task.comm) : IMPORT_PROGRAM;
	return import_task(builder, task);
}

static struct error *read_line(struct folded_reader *reader, struct cursor line)
{
	struct import_builder *builder = reader->builder;
	struct import_task task = {0};
	struct cursor count;
	uint64_t value = 0;

	if (!take_number(&line, &count))
		return bad_line(reader, "does not end with a space and a count");
	TRY(parse_count(reader, count, &value));
	reader->lines_with_two_counts +=
		take_number(&(struct cursor){.at = line.at, .end = line.end}, &count);
	reader->stack.count = 0;
	while (cursor_left(&line)) {
		struct cursor frame = trimmed(take_until(&line, ';'));

		if (cursor_left(&frame) > IMPORT_MAX_TEXT)
			return import_limit_error(builder, IMPORT_MAX_TEXT, "bytes in a name");
		if (reader->stack.count == IMPORT_MAX_DEPTH)
			return import_limit_error(builder, IMPORT_MAX_DEPTH, "frames in a stack");
		if (cursor_left(&frame) &&
		    (reader->stack.count || !take_task(builder, frame, &task)))
			vec_push(builder->scratch, &reader->stack, frame_of(reader, frame));
	}
	if (value)
		vec_push(builder->scratch, &reader->event.sums,
			 (struct import_sum){
				 import_stack(builder, reader->stack.items, reader->stack.count),
				 task_id(reader, task), 1, value});
	return NULL;
}

/* The format does not say what it counts. Mostly that is samples, but some tools weigh them. */
static void count_samples(struct import_event *event)
{
	bool are_samples = false;

	vec_each (sum, &event->sums)
		are_samples |= sum->value < IMPORT_LEAST_WEIGHT;
	import_count_samples(event, are_samples ? 1 : 0);
}

struct error *folded_read(struct import_builder *builder, struct cursor contents)
{
	struct folded_reader reader = {builder, .event.name = "samples",
				       .frame_texts = interner_in(builder->scratch),
				       .task_keys = interner_in(builder->scratch)};
	size_t size = cursor_left(&contents), lines = 0;

	for (struct cursor line;
	     line = take_line(&contents, &reader.line_number), line.at < line.end; lines++) {
		if (lines % 1024 == 0)
			job_progress("load", builder->path, size - cursor_left(&contents), size);
		if (memchr(line.at, '\r', cursor_left(&line)))
			return bad_line(&reader, "has a carriage return within it; save the file "
						 "with the line ends of Unix or Windows");
		TRY(read_line(&reader, line));
	}
	if (reader.lines_with_two_counts == lines)
		return error_new(ERROR_UNSUPPORTED,
				 "%s has two counts on each line, and so is a comparison of folded "
				 "stacks; name the two files that it was made from",
				 builder->path);
	count_samples(&reader.event);
	vec_push(builder->scratch, &builder->import->events, reader.event);
	return NULL;
}
