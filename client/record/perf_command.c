#include "client/record/perf_command.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/record/perf_options.h"
#include "client/render/output.h"
#include "proto/protocol.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
/* A prime, so that sampling does not fall into step with a timer of the program. */
#define USUAL_FREQUENCY 1999
#define FREQUENCY_FOR_SMALL_BUFFERS 997
#define LARGEST_BUFFER (32 * MIB)
#define ALL_BUFFERS (512 * MIB)
/* The most that a sample can hold. What a stack does not fill is compressed away. */
#define LARGEST_STACK_COPY ((size_t)65528)
#define SMALL_STACK_COPY ((size_t)16384)
/* A buffer must bridge the moments in which perf itself is not running. */
#define SAMPLES_IN_BUFFER 64
/* Switches can come far more often than samples, and their innermost frames matter most. */
#define USUAL_SWITCH_STACK_COPY ((size_t)8192)
#define LEAST_SWITCH_STACK_COPY ((size_t)1024)
#define SWITCH_BYTES_A_SECOND 100e6
/* A long run is sampled less often, which keeps its recording quick to read. */
#define ENOUGH_SAMPLES 10000
#define LEAST_FREQUENCY 199

static long kernel_setting(const char *name, long otherwise)
{
	char text[32] = "";
	int fd = open(text_format("/proc/sys/kernel/%s", name), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return otherwise;
	bool is_read = read(fd, text, sizeof(text) - 1) > 0;

	close(fd);
	return is_read ? strtol(text, NULL, 10) : otherwise;
}

static bool may_lock_any_memory(void)
{
	return kernel_setting("perf_event_paranoid", 2) < 0 || geteuid() == 0;
}

/* The largest that the limits on locked memory allow for each CPU. perf adds a page to each. */
static size_t buffer_size(bool is_unlimited)
{
	size_t cpus = (size_t)GREATER(sysconf(_SC_NPROCESSORS_ONLN), 1), size = LARGEST_BUFFER;
	size_t page = (size_t)sysconf(_SC_PAGESIZE), room = ALL_BUFFERS / cpus;
	struct rlimit limit;

	if (!is_unlimited && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		room = LESSER(room, (size_t)kernel_setting("perf_event_mlock_kb", 0) * KIB +
					    limit.rlim_cur / cpus);
	while (size > page && size + page > room)
		size /= 2;
	return size;
}

/* The daemon unwinds only 64-bit programs, on two kinds of machine. */
static bool can_unwind(const char *program)
{
#if defined(__x86_64__) || defined(__aarch64__)
	unsigned char identity[EI_NIDENT] = {0};
	int fd = program ? open(program, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return true;
	bool is_elf =
		read(fd, identity, sizeof(identity)) > 0 && memcmp(identity, ELFMAG, SELFMAG) == 0;

	close(fd);
	return !is_elf || identity[EI_CLASS] == ELFCLASS64;
#else
	(void)program;
	return false;
#endif
}

static bool user_chose(const struct perf_plan *plan, char letter, const char *name)
{
	return perf_options_have(plan->own_options.words, letter, name);
}

static void add_stacks(struct command_line *line, const struct perf_plan *plan, const char *program)
{
	bool is_chosen = user_chose(plan, 'g', "call-graph"),
	     copies = !is_chosen && can_unwind(program);
	size_t copy = plan->is_recent ? plan->buffer / SAMPLES_IN_BUFFER : 0;

	if (copies)
		command_line_add(line, "--call-graph",
				 text_format("dwarf,%zu", LESSER(GREATER(copy, SMALL_STACK_COPY),
								 LARGEST_STACK_COPY)));
	else if (!is_chosen)
		command_line_add(line, "-g");
	if (copies && plan->is_recent && !user_chose(plan, 'z', "compression-level") &&
	    !user_chose(plan, 0, "no-buildid-mmap"))
		command_line_add(line, "-z");
	/* Recent kernels refuse a user's recording that so much as asks for kernel frames. */
	if (!plan->sees_kernel && plan->is_recent)
		command_line_add(line, "--user-callchains");
	if (plan->sees_kernel && !user_chose(plan, 0, "no-switch-events"))
		command_line_add(
			line, "-e",
			text_format("context-switches/period=1,name=" SWITCH_STACKS_EVENT "%s/k",
				    copies ? text_format(",call-graph=dwarf,stack-size=%zu",
							 plan->switch_stack_copy)
					   : ""));
}

struct command_line perf_plan_command(const struct perf_plan *plan, const char *output,
				      const char *program, const char *const *command)
{
	struct command_line line = {0};

	command_line_add(&line, "perf", "record", "-o", output);
	/* The first event is the one that queries are about, so the user's come before ours. */
	if (plan->own_options.count)
		command_line_extend(&line, plan->own_options.words);
	/* A clock works without hardware counters, and adds up with waiting time. */
	if (!user_chose(plan, 'e', "event"))
		command_line_add(&line, "-e", plan->sees_kernel ? "cpu-clock" : "cpu-clock:u");
	if (!user_chose(plan, 'F', "freq") && !user_chose(plan, 'c', "count"))
		command_line_add(&line, "-F", text_format("%u", plan->frequency));
	add_stacks(&line, plan, program);
	if (!user_chose(plan, 0, "no-switch-events"))
		command_line_add(&line, "--switch-events");
	if (!user_chose(plan, 'k', "clockid"))
		command_line_add(&line, "-k", "mono");
	if (!user_chose(plan, 'm', "mmap-pages"))
		command_line_add(&line, "-m", text_format("%zuK", plan->buffer / KIB));
	if (plan->is_recent && !user_chose(plan, 0, "no-buildid-mmap"))
		command_line_add(&line, "--buildid-mmap");
	/* The thread that follows BPF programs delays perf's exit by up to a second. */
	if (plan->is_recent && !user_chose(plan, 'a', "all-cpus"))
		command_line_add(&line, "--no-bpf-event");
	if (*command)
		command_line_add(&line, "--");
	command_line_extend(&line, command);
	return line;
}

static struct finished try_plan(const struct perf_plan *plan)
{
	return process_run(
		perf_plan_command(plan, "-", NULL, COMMAND_LINE("/bin/sh", "-c", ":")).words, NULL,
		OUTPUT_DROP);
}

static _Noreturn void explain_refusal(const struct finished *refusal)
{
	static const char *const signs[] = {"perf_event_paranoid", "ermission", "not permitted"};
	long paranoid = kernel_setting("perf_event_paranoid", 2);
	bool is_forbidden = false;

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		is_forbidden |= strstr(refusal->errors, signs[i]) != NULL;
	if (!is_forbidden)
		process_fail(refusal, "a trial of `perf record`");
	if (paranoid > 2 && geteuid() != 0)
		fail("perf may not record, since kernel.perf_event_paranoid is %ld; run `sudo "
		     "sysctl "
		     "kernel.perf_event_paranoid=1`",
		     paranoid);
	fail("perf may not record, although kernel.perf_event_paranoid is %ld. A container needs "
	     "`--cap-add PERFMON`, or a seccomp profile that allows perf_event_open; elsewhere, "
	     "look "
	     "for a rule of SELinux or AppArmor",
	     paranoid);
}

static struct perf_plan sized_plan(bool sees_kernel, bool is_recent, size_t buffer)
{
	long most = kernel_setting("perf_event_max_sample_rate", USUAL_FREQUENCY);
	long wanted = buffer / SAMPLES_IN_BUFFER < SMALL_STACK_COPY ? FREQUENCY_FOR_SMALL_BUFFERS
								    : USUAL_FREQUENCY;

	return (struct perf_plan){.frequency = (unsigned)LESSER(wanted, most),
				  .buffer = buffer,
				  .switch_stack_copy = USUAL_SWITCH_STACK_COPY,
				  .sees_kernel = sees_kernel,
				  .is_recent = is_recent};
}

/* Only perf can say what it may do: its file can have capabilities that this process lacks. */
static struct perf_plan find_working_plan(void)
{
	size_t limited = buffer_size(false), largest = buffer_size(may_lock_any_memory());
	/* Root in a container may lack the right to lock memory, and other recordings share it. */
	const size_t buffers[] = {largest, limited, limited / 4};
	struct finished refusal = {0};

	for (size_t size = 0; size < COUNT_OF(buffers); size++) {
		if (size && buffers[size] == buffers[size - 1])
			continue;
		for (unsigned without = 0; without < 4; without++) {
			struct perf_plan plan =
				sized_plan(!(without & 1), !(without & 2), buffers[size]);

			refusal = try_plan(&plan);
			if (refusal.status == 0)
				return plan;
		}
	}
	explain_refusal(&refusal);
}

struct perf_plan perf_plan_make(const cJSON *own_options)
{
	const cJSON *option;

	if (!program_find("perf", NULL))
		fail("perf is not on PATH; install linux-perf (Debian), linux-tools-generic "
		     "(Ubuntu) "
		     "or perf (Fedora, Arch, Alpine)");
	struct perf_plan plan = find_working_plan();

	cJSON_ArrayForEach (option, own_options)
		command_line_add(&plan.own_options, option->valuestring);
	return plan;
}

void perf_plan_fit(struct perf_plan *plan, double seconds, double switches)
{
	if (seconds * plan->frequency > ENOUGH_SAMPLES)
		plan->frequency =
			GREATER((unsigned)(ENOUGH_SAMPLES / seconds) | 1, LEAST_FREQUENCY);
	while (plan->switch_stack_copy > LEAST_SWITCH_STACK_COPY &&
	       switches * (double)plan->switch_stack_copy >
		       SWITCH_BYTES_A_SECOND * seconds + (double)plan->buffer / 2)
		plan->switch_stack_copy /= 2;
}
