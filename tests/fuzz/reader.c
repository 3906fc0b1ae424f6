/* The input is a recording. It is loaded, and asked what makes each of its views be built. */
#include <stdlib.h>

#include "tests/fuzz/target.h"

#define INPUT "{'files':['/input']}"

static const char *const questions[][2] = {
	{"report",
	 "'sides':[" INPUT "],'children':true,'sort':['comm','tid','cpu','dso','symbol']"},
	{"diff", "'sides':[{'files':['/input'],'time':'50%/1'}," INPUT "],'match':'name'"},
	{"export", "'sides':[" INPUT "],'format':'folded'"},
};

static bool is_answered(const char *method, const char *members)
{
	struct answer answer = rig_ask(method, members);

	if (same_text(answer.kind, "unknown-parameter") || same_text(answer.kind, "internal"))
		rig_fail("%s", answer.text);
	free(answer.text);
	return !answer.kind[0];
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	rig_write("/input", bytes, size);
	bool goes_on = is_answered("info", "'files':['/input']");

	for (size_t i = 0; goes_on && i < COUNT_OF(questions); i++)
		goes_on = is_answered(questions[i][0], questions[i][1]) || i > 0;
}
