#include "query/explain/rules.h"

const struct evidence_rule evidence_rules[EVIDENCE_COUNT] = {
	/* The stacks through an edit's own lines, old and new. */
	[EVIDENCE_OWN_LINES] = {"own lines", 1, "which this edit changed",
				.is_in_edited_function = true, .changes_code = true},
	/* And through the rest of its block, and the lines that use what it assigns. */
	[EVIDENCE_REACH] = {"reach", 0.7, "which is in the edit's block or uses what it assigns",
			    .is_in_edited_function = true, .changes_code = true},
	/* Through any line of its function. */
	[EVIDENCE_FUNCTION] = {"function", 0.45, "in the function that this edit changed",
			       .is_in_edited_function = true, .changes_code = true},
	/* Through lines that call its function, whose own frame a tail call or a linker can hide.
	 */
	[EVIDENCE_CALL_SITES] = {"call sites", 0.3, "which calls @", .is_weak = true},
	/* Through the lines of one function that name a changed macro, type or variable. */
	[EVIDENCE_NAMED_ON_LINE] = {"named on line", 0.85, "which names @", .changes_code = true},
	/* Through the lines under a condition that uses a changed constant. */
	[EVIDENCE_GUARD] = {"guard", 0.8, "which runs under a condition that uses @",
			    .steers = true},
	/* Under one that reads what an edit sets, or that calls an edited function. */
	[EVIDENCE_GUARD_BY_DATA] = {"guard by data", 0.7,
				    "which runs under a condition that depends on @",
				    .is_weak = true, .steers = true},
	/* The code of one function, or of all, that names a changed definition. */
	[EVIDENCE_USERS] = {"users", 0.5, "in a function that uses @", .is_own_code = true,
			    .changes_code = true},
	/* Through a function that calls an edited one, as a table's look-up calls the hash. */
	[EVIDENCE_FEEDS] = {"feeds", 0.25, "in a function that may get other data from @",
			    .is_weak = true},
	/* Through the lines of one function that use a member or a variable that an edit writes. */
	[EVIDENCE_SHARED_DATA] = {"shared data", 0.12, "which uses @", .is_weak = true},
	/* A function that an edit calls by name, where the stacks cannot show that call. */
	[EVIDENCE_CALLS_VICTIM] = {"calls victim", 0.45, .is_weak = true},
	/* The code of the units whose recorded compiler or flags differ. */
	[EVIDENCE_FLAGS] = {"flags", 0.9, .is_own_code = true, .is_of_build = true},
	/* One function of those. Or any code, if a build file changed an option that is not
	   recorded. */
	[EVIDENCE_LIKELY_FLAGS] = {"likely flags", 0.4, .is_weak = true, .is_own_code = true,
				   .is_of_build = true},
	/* An unedited function, or all those of a unit. */
	[EVIDENCE_RECOMPILED] = {"recompiled", 0.1, .is_weak = true, .is_own_code = true,
				 .is_of_build = true},
	/* The code of a package that is there in another version. */
	[EVIDENCE_DEPENDENCY] = {"dependency", 0.5, .is_own_code = true},
	/* The code of a rebuilt binary whose sources are not at hand. */
	[EVIDENCE_BINARY] = {"binary", 0.5, .is_own_code = true},
};

const struct doubt_rule doubt_rules[DOUBT_COUNT] = {
	[DOUBT_SAME_CODE] = {0.1, "the machine code is the same", .makes_weak = true},
	[DOUBT_SAME_FLOW] = {0.7, "it changes no call, condition or jump", false},
	[DOUBT_TYPE] = {0.5, "the type gained no array", .makes_weak = true},
	[DOUBT_COMMON_NAME] = {0.5, "several edits set data of that name", .makes_weak = true},
	[DOUBT_CALLED_MORE] = {0.35, "the rest of the function changed alike", .makes_weak = true},
	[DOUBT_OTHER_FLAGS] = {0.4, "the flags of that code changed too", .makes_weak = true},
};

double plausibility_of(enum evidence evidence, unsigned doubts)
{
	double plausibility = evidence_rules[evidence].prior;

	for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++)
		plausibility *= doubts >> doubt & 1 ? doubt_rules[doubt].factor : 1;
	return plausibility;
}

bool is_weak_evidence(enum evidence evidence, unsigned doubts)
{
	bool is_weak = evidence_rules[evidence].is_weak;

	for (unsigned doubt = 0; doubt < DOUBT_COUNT; doubt++)
		is_weak |= doubts >> doubt & 1 && doubt_rules[doubt].makes_weak;
	return is_weak;
}
