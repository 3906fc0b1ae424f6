#include "client/compare/tree/git.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/io/files.h"
#include "client/io/output.h"

struct finished git_try(struct git_place place, const char *const *words)
{
	return process_launch(
		&(struct launch){words, .folder = place.folder, .environment = place.environment},
		OUTPUT_KEEP);
}

static struct finished checked(struct finished finished, const char *const *words)
{
	const char *const *own = GIT(NULL);

	for (; *own; own++)
		words++;
	if (finished.status != 0)
		process_fail(&finished, text_format("`git %.200s`", command_line_shown(words)));
	return finished;
}

struct finished git_run(struct git_place place, const char *const *words)
{
	return checked(git_try(place, words), words);
}

struct finished git_feed(struct git_place place, const char *const *words,
			 const struct builder *input)
{
	int fd = memfd_create("git-input", MFD_CLOEXEC);

	if (fd < 0 || !file_write_all(fd, builder_text(input), input->length))
		fail("cannot write a temporary file: %s", strerror(errno));
	struct finished finished = process_launch(
		&(struct launch){words, .folder = place.folder, .environment = place.environment,
				 .input = text_format("/proc/self/fd/%d", fd)},
		OUTPUT_KEEP);

	close(fd);
	return checked(finished, words);
}

const char *git_line(struct finished finished)
{
	return text_copy(finished.output, finished.length - (finished.length > 0));
}

void git_put_entry(struct builder *input, const char *entry)
{
	builder_add(input, entry, strlen(entry) + 1);
}
