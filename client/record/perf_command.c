#include "client/record/perf_command.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/io/output.h"
#include "client/record/perf_options.h"
#include "proto/protocol.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
/* A prime, so that sampling does not fall into step with a timer of the program. */
#define USUAL_FREQUENCY 1999
#define FREQUENCY_FOR_SMALL_BUFFERS 997
#define LARGEST_BUFFER (32 * MIB)
#define ALL_BUFFERS (512 * MIB)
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

static bool may_see_kernel(void)
{
	return kernel_setting("perf_event_paranoid", 2) < 2 || geteuid() == 0;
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

struct option_name {
	char letter;
	const char *name;
};

static const struct option_name task_options[] = {{'a', "all-cpus"}, {'C', "cpu"}, {'p', "pid"},
						  {'t', "tid"},	     {'u', "uid"}, {0}};
/* With these, perf cannot write to a pipe, or writes what cannot be sealed. */
static const struct option_name unsealable_options[] = {{0, "threads"},
							{0, "kcore"},
							{0, "switch-output"},
							{0, "switch-output-event"},
							{0, "switch-max-files"},
							{0, "timestamp-filename"},
							{0, "aio"},
							{'S', "snapshot"},
							{0, "aux-sample"},
							{0, "off-cpu"},
							{0, "dry-run"},
							{0}};
/* A trial with these would take long, or would use up what is meant for the real run. */
static const struct option_name timing_options[] = {{'D', "delay"}, {0, "control"}, {0}};

static bool is_among(const char *word, const struct option_name *names)
{
	for (; names->name; names++)
		if (perf_option_is(word, names->letter, names->name))
			return true;
	return false;
}

static bool user_chose_any(const struct perf_plan *plan, const struct option_name *names)
{
	for (; names->name; names++)
		if (user_chose(plan, names->letter, names->name))
			return true;
	return false;
}

bool perf_plan_names_tasks(const struct perf_plan *plan)
{
	return user_chose_any(plan, task_options);
}

static bool can(const struct perf_plan *plan, unsigned abilities)
{
	return (plan->abilities & abilities) == abilities;
}

static bool records_branches(const struct perf_plan *plan)
{
	for (size_t i = 0; i < plan->own_options.count; i++)
		if (same_text(plan->own_options.words[i], "lbr") ||
		    same_text(plan->own_options.words[i], "--call-graph=lbr"))
			return true;
	return user_chose(plan, 'b', "branch-any") || user_chose(plan, 'j', "branch-filter");
}

/* perf applies the options for branches to every event, and the kernel refuses them for this one.
 */
static void add_switch_stacks(struct command_line *line, const struct perf_plan *plan, bool copies)
{
	const char *stacks =
		copies ? text_format(",call-graph=dwarf,stack-size=%zu", plan->switch_stack_copy)
		       : "";

	command_line_add(line, "-e",
			 text_format("context-switches/period=1,name=" SWITCH_STACKS_EVENT "%s%s/k",
				     stacks, records_branches(plan) ? ",branch_type=no" : ""));
}

/* An unsealed file holds every copy at its full size. */
static size_t stack_copy_size(const struct perf_plan *plan)
{
	size_t size = plan->is_raw ? 0 : plan->buffer / SAMPLES_IN_BUFFER;

	return LESSER(GREATER(size, SMALL_STACK_COPY), LARGEST_STACK_COPY);
}

static void add_stacks(struct command_line *line, const struct perf_plan *plan, const char *program)
{
	bool is_ours = !user_chose(plan, 'g', "call-graph") && can(plan, PERF_STACKS);
	bool copies = is_ours && can(plan, PERF_STACK_COPIES) && can_unwind(program) &&
		      (plan->is_raw || !plan->is_unsealed);

	if (copies)
		command_line_add(line, "--call-graph",
				 text_format("dwarf,%zu", stack_copy_size(plan)));
	else if (is_ours)
		command_line_add(line, "-g");
	if (!can(plan, PERF_KERNEL) && can(plan, PERF_USER_CALLCHAINS))
		command_line_add(line, "--user-callchains");
	if (can(plan, PERF_KERNEL | PERF_SWITCHES | PERF_SWITCH_STACKS) &&
	    !user_chose(plan, 0, "no-switch-events"))
		add_switch_stacks(line, plan, copies);
}

static bool samples_page_faults(const struct perf_plan *plan)
{
	return plan->event && plan->fault_period && strstr(plan->event, "faults") &&
	       !user_chose(plan, 'e', "event");
}

static void add_event(struct command_line *line, const struct perf_plan *plan)
{
	/* A clock needs no hardware counters, and adds up with waiting time, but has no branches.
	 */
	const char *usual = records_branches(plan) ? "cycles" : "cpu-clock";
	const char *event = plan->event			     ? plan->event
			    : user_chose(plan, 'e', "event") ? NULL
							     : usual;

	if (event)
		command_line_add(line, "-e",
				 can(plan, PERF_KERNEL) || strpbrk(event, ":/")
					 ? event
					 : text_format("%s:u", event));
	if (user_chose(plan, 'F', "freq") || user_chose(plan, 'c', "count"))
		return;
	if (samples_page_faults(plan))
		command_line_add(line, "-c", text_format("%" PRIu64, plan->fault_period));
	else
		command_line_add(line, "-F", text_format("%u", plan->frequency));
}

struct command_line perf_plan_command(const struct perf_plan *plan, const char *output,
				      const char *program)
{
	struct command_line line = {0};

	command_line_add(&line, "perf", "record", "-o", output);
	/* The first event is the one that queries are about, so the user's come before ours. */
	if (plan->own_options.count)
		command_line_extend(&line, plan->own_options.words);
	add_event(&line, plan);
	add_stacks(&line, plan, program);
	if (can(plan, PERF_SWITCHES) && !user_chose(plan, 0, "no-switch-events"))
		command_line_add(&line, "--switch-events");
	if (can(plan, PERF_MONOTONIC_CLOCK) && !user_chose(plan, 'k', "clockid"))
		command_line_add(&line, "-k", "mono");
	if (!user_chose(plan, 'm', "mmap-pages"))
		command_line_add(&line, "-m", text_format("%zuK", plan->buffer / KIB));
	if (can(plan, PERF_BUILD_IDS_IN_MAPS) && !user_chose(plan, 0, "no-buildid-mmap"))
		command_line_add(&line, "--buildid-mmap");
	if (can(plan, PERF_NO_BPF_THREAD) && !user_chose(plan, 'a', "all-cpus"))
		command_line_add(&line, "--no-bpf-event");
	return line;
}

struct command_line perf_plan_shown(const struct perf_plan *plan, const char *output,
				    const struct launch *launch)
{
	struct command_line line =
		perf_plan_command(plan, output, *launch->words ? launch_program(launch) : NULL);

	if (*launch->words)
		command_line_add(&line, "--");
	command_line_extend(&line, launch->words);
	return line;
}

static struct finished try_plan(const struct perf_plan *plan)
{
	struct command_line line = perf_plan_command(plan, "-", NULL);

	command_line_add(&line, "--", "/bin/sh", "-c", ":");
	return process_run(line.words, NULL, OUTPUT_DROP);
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

static struct perf_plan sized_plan(struct command_line options, unsigned abilities, size_t buffer)
{
	long most = kernel_setting("perf_event_max_sample_rate", USUAL_FREQUENCY);
	long wanted = buffer / SAMPLES_IN_BUFFER < SMALL_STACK_COPY ? FREQUENCY_FOR_SMALL_BUFFERS
								    : USUAL_FREQUENCY;

	return (struct perf_plan){options, .abilities = abilities,
				  .frequency = (unsigned)LESSER(wanted, most), .buffer = buffer,
				  .switch_stack_copy = USUAL_SWITCH_STACK_COPY};
}

/* The plainest recording, with the largest buffer that works. */
static struct perf_plan find_least_plan(struct command_line options)
{
	size_t limited = buffer_size(false), largest = buffer_size(may_lock_any_memory());
	/* Root in a container may lack the right to lock memory, and other recordings share it. */
	const size_t buffers[] = {largest, limited, limited / 4};
	struct finished refusal = {0};

	for (size_t size = 0; size < COUNT_OF(buffers); size++) {
		if (size && buffers[size] == buffers[size - 1])
			continue;
		/* Stacks that the user asks for may need this ability from the start. */
		for (unsigned abilities = 0; abilities <= PERF_USER_CALLCHAINS; abilities++) {
			struct perf_plan plan = sized_plan(options, abilities, buffers[size]);

			refusal = try_plan(&plan);
			if (refusal.status == 0)
				return plan;
		}
	}
	struct perf_plan plain = sized_plan((struct command_line){0}, 0, limited / 4);

	if (options.count && try_plan(&plain).status == 0)
		process_fail(&refusal,
			     text_format("with your options (%s), a trial of `perf record`",
					 command_line_shown(options.words)));
	explain_refusal(&refusal);
}

/* Only perf can say what it may do: its file can have capabilities that this process lacks. */
static struct perf_plan find_working_plan(struct command_line options)
{
	/* Most machines allow all, or all but the kernel. */
	static const unsigned usual[] = {PERF_ALL_ABILITIES, PERF_ALL_ABILITIES & ~PERF_KERNEL};
	struct perf_plan plan;

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		plan = sized_plan(options, usual[i], buffer_size(may_lock_any_memory()));
		/* For a user with the right to it, the kernel is not what perf refused. */
		if (try_plan(&plan).status == 0 && (can(&plan, PERF_KERNEL) || !may_see_kernel()))
			return plan;
	}
	plan = find_least_plan(options);
	for (unsigned ability = 1; ability < PERF_ALL_ABILITIES; ability <<= 1) {
		if (can(&plan, ability))
			continue;
		plan.abilities |= ability;
		if (try_plan(&plan).status != 0)
			plan.abilities &= ~ability;
	}
	return plan;
}

static void add_option(struct command_line *line, const char *const *words)
{
	for (size_t i = 0; i < perf_option_length(words); i++)
		command_line_add(line, words[i]);
}

struct perf_plan perf_plan_make(const cJSON *own_options)
{
	struct perf_plan given = {0};
	struct command_line tried = {0}, kept = {0};
	const cJSON *option;

	if (!program_find("perf", NULL))
		fail("perf is not on PATH; install linux-perf (Debian), linux-tools-generic "
		     "(Ubuntu) or perf (Fedora, Arch, Alpine)");
	cJSON_ArrayForEach (option, own_options)
		command_line_add(&given.own_options, option->valuestring);
	bool is_raw = user_chose(&given, 0, "raw");
	bool is_unsealed = is_raw || user_chose_any(&given, unsealable_options);

	for (const char **word = given.own_options.words; word && *word;
	     word += perf_option_length(word)) {
		/* A sealed file is small already, and -z makes several versions of perf fail. */
		if (same_text(*word, "--raw") ||
		    (!is_unsealed &&
		     (starts_with(*word, "-z") || starts_with(*word, "--compression-level"))))
			continue;
		add_option(&kept, word);
		if (!is_among(*word, task_options) && !is_among(*word, unsealable_options) &&
		    !is_among(*word, timing_options))
			add_option(&tried, word);
	}
	struct perf_plan plan = find_working_plan(tried);

	plan.own_options = kept;
	plan.is_raw = is_raw;
	plan.is_unsealed = is_unsealed;
	return plan;
}

void perf_plan_fit(struct perf_plan *plan, double seconds, double switches)
{
	if (seconds * plan->frequency > ENOUGH_SAMPLES)
		plan->frequency =
			GREATER((unsigned)(ENOUGH_SAMPLES / seconds) | 1, LEAST_FREQUENCY);
	if (!plan->is_fitted && !plan->is_raw)
		plan->switch_stack_copy = stack_copy_size(plan);
	plan->is_fitted = true;
	while (plan->switch_stack_copy > LEAST_SWITCH_STACK_COPY &&
	       switches * (double)plan->switch_stack_copy >
		       SWITCH_BYTES_A_SECOND * seconds + (double)plan->buffer / 2)
		plan->switch_stack_copy =
			plan->switch_stack_copy / 16 * 8; /* perf takes whole words */
}

/* Faults come in bursts, so what the buffer takes at once counts, as well as the usual rate. */
uint64_t perf_plan_fit_faults(struct perf_plan *plan, double seconds, double page_faults)
{
	double samples = seconds * plan->frequency +
			 (double)plan->buffer / (double)stack_copy_size(plan) / 2;
	uint64_t period = (uint64_t)(page_faults / samples) | 1;

	plan->fault_period = GREATER(plan->fault_period, period);
	return period;
}

static bool records_event(const struct perf_plan *plan, const char *name)
{
	static const char *const of_waits[] = {"wait-time", "preempted-time", "idle-time",
					       SWITCH_STACKS_EVENT};
	struct command_line line = perf_plan_command(plan, "-", NULL);

	for (size_t i = 0; i < COUNT_OF(of_waits); i++)
		if (same_text(name, of_waits[i]))
			return true;
	for (const char **word = line.words; *word; word += perf_option_length(word))
		if (perf_option_is(*word, 'e', "event") &&
		    strstr(word[perf_option_length(word) - 1], name))
			return true;
	/* A query can also name an event by its number. */
	return *name == '#';
}

void perf_plan_add_event(struct perf_plan *plan, const char *name)
{
	if (!name || records_event(plan, name))
		return;
	struct perf_plan trial = *plan;

	trial.event = name;
	trial.own_options = (struct command_line){0};
	if (try_plan(&trial).status != 0)
		fail("perf cannot record the event `%s` here; `perf list` names "
		     "those that it knows",
		     name);
	plan->event = name;
}
