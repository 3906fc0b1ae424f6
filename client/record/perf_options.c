#include "client/record/perf_options.h"

#include "client/base/memory.h"

#define LETTERS_WITH_VALUE "cCDeFGjkmoprtu"
/* These take a value only within the same word. */
#define LETTERS_WITH_OPTIONAL_VALUE "ISz"
#define NAMES_WITH_VALUE                                                                           \
	" --affinity --branch-filter --call-graph --cgroup --clang-opt --clang-path --clockid "    \
	"--control --count --cpu --delay --event --filter --freq --max-size --mmap-flush "         \
	"--mmap-pages --num-thread-synthesize --off-cpu-thresh --output --pid --proc-map-timeout " \
	"--realtime --setup-filter --switch-max-files --switch-output-event --synth --tid --uid "  \
	"--vmlinux "

/* In a word such as -agF99, how many letters come before the one that has the value. */
static size_t count_flags(const char *option)
{
	return strcspn(option + 1, LETTERS_WITH_VALUE LETTERS_WITH_OPTIONAL_VALUE);
}

bool perf_option_takes_next(const char *option)
{
	if (starts_with(option, "--"))
		return strstr(NAMES_WITH_VALUE, text_format(" %s ", option)) != NULL;
	const char *last = option + 1 + count_flags(option);

	return *last && !last[1] && strchr(LETTERS_WITH_VALUE, *last);
}

size_t perf_option_length(const char *const *words)
{
	return **words == '-' && perf_option_takes_next(*words) && words[1] ? 2 : 1;
}

bool perf_option_is(const char *word, char letter, const char *name)
{
	if (*word != '-')
		return false;
	if (starts_with(word, "--"))
		return same_text(text_copy(word + 2, strcspn(word + 2, "=")), name);
	return letter && memchr(word + 1, letter, count_flags(word) + 1);
}

bool perf_options_have(const char *const *words, char letter, const char *name)
{
	for (; words && *words; words += perf_option_length(words))
		if (perf_option_is(*words, letter, name))
			return true;
	return false;
}
