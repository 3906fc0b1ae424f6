#include "client/cli/hints.h"

#include "client/base/memory.h"

static const struct {
	const char *words; /* with a space on both sides of each */
	const char *hint;
} hints[] = {
	{" stat top ", "that is a command of perf itself; perfq reads what 'perf record' wrote"},
	{" script flamegraph ", "'perfq export' writes the stacks, or a flame graph"},
	{" evlist buildid-list --header --header-only --stats ",
	 "'perfq info' describes a recording, its events and its binaries"},
	{" --tui --gtk ", "for a view to browse, use 'perfq browse'"},
	{" --fields --column-widths ", "to choose columns, use --format csv or --json"},
	{" --hierarchy --parent --inverted -G --call-graph -g ",
	 "for trees, use 'perfq callchains'"},
	{" --branch-stack --branch-history ",
	 "for branches, use 'perfq streams' or 'perfq blocks'"},
	{" --group ", "text shows each event in turn, and --event chooses one"},
	{" --hide-unresolved -U ",
	 "unnamed code is one row for each binary; --dsos chooses binaries"},
	{" --old-dsos --new-dsos --old-symbols --new-symbols ",
	 "--dsos and --symbols apply after pairing, and pass a row if either side's name does"},
	{" --no-demangle ", "names are always demangled"},
	{" --stdio-color ", "colour is for terminals only, and NO_COLOR=1 turns it off"},
	{" --prefix --prefix-strip ", "use --source-map FROM=TO"},
};

const char *hint_for(const char *word)
{
	const char *spaced = text_format(" %s ", word);

	for (size_t i = 0; i < COUNT_OF(hints); i++)
		if (strstr(hints[i].words, spaced))
			return hints[i].hint;
	return NULL;
}
