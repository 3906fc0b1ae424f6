#include "client/record/runtimes.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/record/environment.h"

#define AGENT_NAME "libperfq-jvm.so"

/* The second flag gives interpreted functions frames of their own. */
#define NODE_FLAGS "--perf-prof --interpreted-frames-native-stack"
#define JVM_FLAGS "-XX:+PreserveFramePointer"

enum runtime {
	RUNTIME_NODE,
	RUNTIME_PYTHON,
	RUNTIME_JVM,
	RUNTIME_COUNT
};

/* Patterns for a word of the command or a NAME=VALUE, by which users switch a runtime themselves.
 */
static const char *const own_switches[RUNTIME_COUNT][6] = {
	[RUNTIME_NODE] = {"*--perf[-_]prof*", "*--perf[-_]basic[-_]prof*"},
	[RUNTIME_PYTHON] = {"PYTHONPERFSUPPORT=?*", "PYTHON_PERF_JIT_SUPPORT=?*", "*-Xperf*",
			    "*-X perf*", "perf_jit"},
	[RUNTIME_JVM] = {"*DumpPerfMapAtExit*", "*libperf-jvmti*", "*" AGENT_NAME "*"},
};

static bool is_switched_in(enum runtime runtime, const char *const *words)
{
	for (const char *previous = NULL; words && *words; previous = *words++) {
		if (runtime == RUNTIME_PYTHON && same_text(previous, "-X") &&
		    same_text(*words, "perf"))
			return true;
		for (const char *const *pattern = own_switches[runtime]; *pattern; pattern++)
			if (fnmatch(*pattern, *words, 0) == 0)
				return true;
	}
	return false;
}

static bool user_switched(enum runtime runtime, const struct launch *launch)
{
	return is_switched_in(runtime, launch->words) ||
	       is_switched_in(runtime, environment_list(launch->environment));
}

/* Beside this program, as in a build folder, or where it is installed. NULL if it is neither. */
static const char *find_agent(void)
{
	char self[PATH_MAX] = "";
	bool knows_self = readlink("/proc/self/exe", self, sizeof(self) - 1) > 0;
	const char *places[] = {text_format("%.*s" AGENT_NAME, (int)(base_name(self) - self), self),
				AGENTDIR "/" AGENT_NAME};

	/* The JVM's options have no way to write these two signs in a path. */
	for (size_t i = !knows_self; i < COUNT_OF(places); i++)
		if (access(places[i], R_OK) == 0 && !strpbrk(places[i], "\"="))
			return places[i];
	return NULL;
}

/* The user's own options come last, and so win. */
static const char *const *with_options(const char *const *environment, const char *name,
				       const char *options)
{
	const char *own = environment_get(environment, name);

	return environment_with(environment, name,
				own && *own ? text_format("%s %s", options, own) : options);
}

const char *const *runtimes_environment(const struct launch *launch)
{
	const char *const *environment = launch->environment;
	const char *agent = find_agent();

	if (!user_switched(RUNTIME_NODE, launch))
		environment = with_options(environment, "NODE_OPTIONS", NODE_FLAGS);
	/* Python's jitdump would lose its end in a worker of `multiprocessing`; its map does not.
	 */
	if (!user_switched(RUNTIME_PYTHON, launch))
		environment = environment_with(environment, "PYTHONPERFSUPPORT", "1");
	if (!user_switched(RUNTIME_JVM, launch))
		environment = with_options(
			environment, "JAVA_TOOL_OPTIONS",
			agent ? text_format(JVM_FLAGS " \"-agentpath:%s\"", agent) : JVM_FLAGS);
	return environment;
}

bool runtimes_are_switched_by_user(const struct launch *launch)
{
	for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++)
		if (user_switched(runtime, launch))
			return true;
	return false;
}
