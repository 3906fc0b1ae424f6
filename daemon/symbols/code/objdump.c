#include "symbols/code/objdump.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/job.h"

enum {
	TIME_LIMIT_SECONDS = 10,
	POLL_MS = 20,
	READ_SIZE = 65536,
	MOST_OUTPUT_PER_BYTE = 128,
};

/* ARM is absent: what capstone rejects there is mostly data between the instructions. */
static const struct objdump_target {
	unsigned machine;
	const char *architecture, *byte_order, *cross_program;
} targets[] = {
	{EM_X86_64, "i386:x86-64", "-EL", "x86_64-linux-gnu-objdump"},
	{EM_386, "i386", "-EL", "i686-linux-gnu-objdump"},
	{EM_AARCH64, "aarch64", "-EL", "aarch64-linux-gnu-objdump"},
	{EM_RISCV, "riscv:rv64", "-EL", "riscv64-linux-gnu-objdump"},
	{EM_PPC64, "powerpc:common64", "-EL", "powerpc64le-linux-gnu-objdump"},
	{EM_S390, "s390:64-bit", "-EB", "s390x-linux-gnu-objdump"},
};

static void end_child(void *argument)
{
	pid_t child = (pid_t)(intptr_t)argument;

	kill(child, SIGKILL);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* The child ends with `pool`. */
static bool spawn(struct pool *pool, const char *const *arguments, int input, int output)
{
	static char *const environment[] = {"LC_ALL=C", NULL};
	posix_spawn_file_actions_t actions;
	pid_t child;

	if (posix_spawn_file_actions_init(&actions) != 0)
		return false;
	bool started = !posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) &&
		       !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
		       !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
							 O_WRONLY, 0) &&
		       !posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments,
				     environment);

	posix_spawn_file_actions_destroy(&actions);
	if (started)
		pool_defer(pool, end_child, (void *)(intptr_t)child);
	return started;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static bool read_to_end(int fd, size_t most, struct buffer *out)
{
	time_t deadline = seconds_now() + TIME_LIMIT_SECONDS;

	while (out->count <= most && seconds_now() < deadline) {
		job_poll();
		if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, POLL_MS) <= 0)
			continue;
		vec_reserve(out->pool, out, READ_SIZE);

		ssize_t got = read(fd, out->items + out->count, READ_SIZE);

		if (got == 0 || (got < 0 && errno != EINTR))
			return got == 0;
		out->count += (size_t)GREATER(got, 0);
	}
	return false;
}

static bool run(const char *program, const struct objdump_target *target, const struct code *code,
		struct buffer *out)
{
	SCRATCH_POOL(child, out->pool);
	SCRATCH_POOL(writing, child);
	const char *start = pool_printf(child, "--adjust-vma=0x%" PRIx64, code->address);
	const char *arguments[] = {program,
				   "-Dzw",
				   "--no-show-raw-insn",
				   "-b",
				   "binary",
				   "-m",
				   target->architecture,
				   target->byte_order,
				   start,
				   "/proc/self/fd/0",
				   NULL};
	int copy = memfd_create("perfq-code", MFD_CLOEXEC), ends[2];

	if (copy < 0)
		return false;
	pool_defer_close(child, copy);
	if (write(copy, code->bytes, code->size) != (ssize_t)code->size ||
	    pipe2(ends, O_CLOEXEC) != 0)
		return false;
	pool_defer_close(child, ends[0]);
	pool_defer_close(writing, ends[1]);
	if (!spawn(child, arguments, copy, ends[1]))
		return false;
	pool_destroy(TAKE(writing));
	return read_to_end(ends[0], READ_SIZE + code->size * MOST_OUTPUT_PER_BYTE, out);
}

/* In place: single spaces, and no comment. */
static char *tidy(char *text)
{
	size_t size = 0;

	for (const char *at = text; *at && !starts_with(at, "# ") && !starts_with(at, "//"); at++) {
		if ((unsigned char)*at > ' ')
			text[size++] = *at;
		else if (size && text[size - 1] != ' ')
			text[size++] = ' ';
	}
	text[size - (size && text[size - 1] == ' ')] = '\0';
	return text;
}

/* Rows are `address:<tab>text`. They must begin at the start, rise, and come near the end. */
static bool parse(struct pool *pool, char *listing, const struct code *code, decoded_vec *out)
{
	const size_t longest_instruction = 15;
	uint64_t end = code->address + code->size;
	char *position = NULL;

	out->count = 0;
	for (char *row = strtok_r(listing, "\n", &position); row;
	     row = strtok_r(NULL, "\n", &position)) {
		char *rest;
		uint64_t address = strtoull(row, &rest, 16);

		if (rest == row || !starts_with(rest, ":\t"))
			continue;
		if (address >= end ||
		    (out->count ? address <= vec_last(out)->address : address != code->address))
			return false;
		if (out->count)
			vec_last(out)->size = (uint32_t)(address - vec_last(out)->address);
		vec_push(pool, out,
			 (struct decoded){.address = address,
					  .size = (uint32_t)(end - address),
					  .text = tidy(rest + 2)});
	}
	return out->count && vec_last(out)->size <= longest_instruction;
}

bool objdump_decode(struct pool *pool, const struct code *code, decoded_vec *out)
{
	for (const struct objdump_target *target = targets; target < targets + COUNT_OF(targets);
	     target++) {
		const char *programs[] = {"objdump", target->cross_program};

		for (size_t i = 0; target->machine == code->machine && i < COUNT_OF(programs);
		     i++) {
			struct buffer listing = {.pool = pool};

			if (run(programs[i], target, code, &listing) &&
			    parse(pool, buffer_text(&listing), code, out))
				return true;
		}
	}
	return false;
}
