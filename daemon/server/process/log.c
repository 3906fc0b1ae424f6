#include "server/process/log.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_OWN_FILE = 1 << 20
};

static bool started, to_journal, to_own_file;

static bool stderr_is_journal(void)
{
	struct stat status;
	char identity[64];

	if (fstat(STDERR_FILENO, &status) != 0)
		return false;
	snprintf(identity, sizeof(identity), "%ju:%ju", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino);
	return same_text(getenv("JOURNAL_STREAM"), identity);
}

void log_start(bool is_own_file)
{
	started = true;
	to_own_file = is_own_file;
	to_journal = stderr_is_journal();
}

/* The journal adds the time and the program's name itself. */
static size_t write_prefix(char *line, size_t size, int level)
{
	time_t now = time(NULL);
	struct tm parts;

	if (to_journal)
		return (size_t)snprintf(line, size, "<%d>", level);
	return strftime(line, size, "%FT%TZ perfqd: ", gmtime_r(&now, &parts));
}

static bool has_room(void)
{
	struct pollfd output = {STDERR_FILENO, POLLOUT, 0};

	if (to_own_file && lseek(STDERR_FILENO, 0, SEEK_END) > MAX_OWN_FILE)
		return ftruncate(STDERR_FILENO, 0) == 0;
	return poll(&output, 1, 0) == 1 && output.revents == POLLOUT;
}

void log_line(int level, const char *format, ...)
{
	char line[1024];
	va_list args;

	if (!started || !has_room())
		return;
	size_t length = write_prefix(line, sizeof(line), level);

	va_start(args, format);
	vsnprintf(line + length, sizeof(line) - length, format, args);
	va_end(args);
	/* A file's name must neither forge a line nor steer a terminal. */
	for (; line[length]; length++) {
		unsigned char byte = (unsigned char)line[length];
		bool is_c1 = byte == 0xc2 && ((unsigned char)line[length + 1] & 0xe0) == 0x80;

		if (is_c1)
			line[length + 1] = '?';
		if (byte < ' ' || byte == 0x7f || is_c1)
			line[length] = '?';
	}
	line[length++] = '\n';
	UNUSED ssize_t written = write(STDERR_FILENO, line, length);
}
