#include "client/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/io/files.h"
#include "client/io/output.h"

struct copy {
	const char *operand, *path;
	const struct copy *next;
};

static const char *folder;
static const struct copy *volatile copies;

bool spool_is_needed(const char *operand)
{
	return same_text(operand, "-") || same_text(operand, "/dev/stdin") ||
	       starts_with(operand, "/dev/fd/") || starts_with(operand, "/proc/self/fd/");
}

static void remove_copies(void)
{
	for (const struct copy *copy = copies; copy; copy = copy->next)
		unlink(copy->path);
	rmdir(folder);
}

static void die_tidily(int number)
{
	remove_copies();
	signal(number, SIG_DFL);
	raise(number);
}

static void make_folder(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	const char *parent = getenv("TMPDIR");

	parent = parent && *parent ? path_absolute(parent) : "/tmp";
	folder = mkdtemp(text_format("%s/perfq-input-XXXXXX", parent));
	if (!folder)
		fail("cannot make a folder in %s for a copy of the input: %s; set TMPDIR", parent,
		     strerror(errno));
	atexit(remove_copies);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], die_tidily) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static void fill(const char *path, int source, const char *name)
{
	static char block[1 << 18];
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool written = fd >= 0, empty = true;
	ssize_t length = 0;

	while (written && (length = read(source, block, sizeof(block))) > 0) {
		written = file_write_all(fd, block, (size_t)length);
		empty = false;
	}
	if (length < 0)
		fail("cannot read %s: %s", name, strerror(errno));
	if (!written || close(fd) != 0)
		fail("cannot copy %s to %s: %s; set TMPDIR to a folder with room", name, path,
		     strerror(errno));
	if (empty)
		fail("%s is empty; pipe a recording in, as 'perf record -o -' writes it", name);
}

const char *spool(const char *operand)
{
	bool is_input = same_text(operand, "-") || same_text(operand, "/dev/stdin");
	const char *name = is_input ? "standard input" : operand;

	for (const struct copy *copy = copies; copy; copy = copy->next)
		if (same_text(copy->operand, name))
			return copy->path;
	int source = is_input ? STDIN_FILENO : open(operand, O_RDONLY | O_CLOEXEC);

	if (source < 0)
		fail("cannot read %s: %s", name, strerror(errno));
	if (isatty(source))
		fail("%s is a terminal; pipe a recording in, or name a file", name);
	if (!folder)
		make_folder();
	struct copy *copy = memory_get(sizeof(*copy));

	*copy = (struct copy){name,
			      text_format("%s/%s", folder, is_input ? "stdin" : base_name(operand)),
			      copies};
	copies = copy;
	fill(copy->path, source, name);
	return copy->path;
}

const char *spool_origin(const char *path)
{
	for (const struct copy *copy = copies; copy; copy = copy->next)
		if (same_text(copy->path, path))
			return copy->operand;
	return NULL;
}

const char *spool_reword(const char *message)
{
	for (const struct copy *copy = copies; copy; copy = copy->next) {
		struct builder reworded = {0};

		for (const char *at; (at = strstr(message, copy->path));
		     message = at + strlen(copy->path)) {
			builder_add(&reworded, message, (size_t)(at - message));
			builder_put(&reworded, copy->operand);
		}
		builder_put(&reworded, message);
		message = builder_text(&reworded);
	}
	return message;
}
