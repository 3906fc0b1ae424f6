#include "client/record/stack_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/common.h"

enum {
	MOST_PAGES = 256,
	/* On a busy machine, most new processes are other people's. */
	MOST_NEW_PROCESSES = 256,
	TEXT_SIZE = 1024,
	/* The numbers that proc(5) gives to the fields of /proc/PID/stat. */
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_STACK_START = 28,
	FIELD_EXIT_SIGNAL = 38, /* -1 for a thread */
};

/* What follows the last `separator` in a small file, or NULL. */
static const char *read_tail(const char *path, char separator, char text[TEXT_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	ssize_t size = read(fd, text, TEXT_SIZE - 1);

	close(fd);
	text[GREATER(size, 0)] = '\0';
	const char *found = strrchr(text, separator);

	return found ? found + 1 : NULL;
}

/* `fields` begins with the space before the state. */
static long long field_of(const char *fields, int number)
{
	for (int i = FIELD_STATE; i < number && fields; i++)
		fields = strchr(fields + 1, ' ');
	return fields ? strtoll(fields, NULL, 10) : 0;
}

/* The reading stops by itself where the stack ends. */
static void touch(pid_t pid, uintptr_t stack_start)
{
	uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	struct iovec pages[MOST_PAGES];
	char bytes[MOST_PAGES];

	for (size_t i = 0; i < MOST_PAGES; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
		pages[i] = (struct iovec){(void *)(stack_start - i * page_size), 1};
	process_vm_readv(pid, &(struct iovec){bytes, sizeof(bytes)}, 1, pages, MOST_PAGES, 0);
}

static bool is_ours(const struct descendants *descendants, long long pid)
{
	for (size_t i = 0; i < descendants->count; i++)
		if (descendants->pids[i] == pid)
			return true;
	return pid == getpid();
}

/* Parents must be visited before their children. */
static void visit(struct descendants *descendants, pid_t pid)
{
	char path[32], text[TEXT_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	const char *fields = read_tail(path, ')', text);

	if (!fields || descendants->count == MOST_FOLLOWED_PROCESSES ||
	    field_of(fields, FIELD_EXIT_SIGNAL) < 0 ||
	    !is_ours(descendants, field_of(fields, FIELD_PARENT)))
		return;
	descendants->pids[descendants->count++] = pid;
	touch(pid, (uintptr_t)field_of(fields, FIELD_STACK_START));
}

/* To list all processes would take long, but the kernel numbers new ones in order. */
void stack_pages_touch(struct descendants *descendants)
{
	char text[TEXT_SIZE];
	const char *last_field = read_tail("/proc/loadavg", ' ', text);
	pid_t newest = last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
	pid_t seen = newest < descendants->last_seen ? 0 : descendants->last_seen;
	size_t known = descendants->count;

	descendants->count = 0;
	for (size_t i = 0; i < known; i++)
		visit(descendants, descendants->pids[i]);
	descendants->last_seen = LESSER(newest, seen + MOST_NEW_PROCESSES);
	for (pid_t pid = seen + 1; pid <= descendants->last_seen; pid++)
		visit(descendants, pid);
}
