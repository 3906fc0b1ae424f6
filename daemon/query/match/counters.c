/* The numbers that compilers give to what has no name. An insertion above shifts them. */
#include "base/hash.h"
#include "query/match/candidate.h"

static bool is_counter_at(const char *name, const char *digit)
{
	static const char *const before[] = {"#",	 "$_",	      "'lambda",
					     "'unnamed", "._omp_fn.", ".omp_outlined."};

	for (size_t i = 0; i < COUNT_OF(before); i++) {
		size_t length = strlen(before[i]);

		if ((size_t)(digit - name) >= length &&
		    memcmp(digit - length, before[i], length) == 0)
			return true;
	}
	return false;
}

static const char *next_compiler_counter(const char *name, const char *from)
{
	const char *digit = strpbrk(from, "0123456789");

	while (digit && !is_counter_at(name, digit))
		digit = strpbrk(digit + 1, "0123456789");
	return digit;
}

static const char *next_counter(const char *name, const char *from)
{
	const char *counter = next_compiler_counter(name, from);

	return counter ? counter : go_serial(name, from).at;
}

bool name_has_counter(const char *name)
{
	return strpbrk(name, "#$'{.") && (next_counter(name, name) || strstr(name, "{{closure}}") ||
					  strstr(name, "'lambda'"));
}

uint64_t hash_without_counters(const char *name, const struct idmap *renames)
{
	uint64_t hash = 1;
	const char *at = name;

	for (const char *counter; (counter = next_counter(name, at));
	     at = counter + strspn(counter, "0123456789"))
		hash = hash_renamed(at, counter, renames, hash);
	return hash_renamed(at, at + strlen(at), renames, hash);
}

uint32_t sum_of_counters(const char *name)
{
	uint32_t sum = 0;
	char *end;

	for (const char *counter = next_counter(name, name); counter;
	     counter = next_counter(name, end))
		sum += (uint32_t)strtoul(counter, &end, 10);
	return sum;
}

/* Back over a closure's scopes, as in `f<int>(int, int)::{lambda()#1}`, but not before `from`. */
static const char *start_of_closure(const char *from, const char *counter)
{
	const char *at = counter;

	for (int depth = 0; at > from; at--) {
		depth += (at[-1] == '>' || at[-1] == ')') - (at[-1] == '<' || at[-1] == '(');
		if (depth < 0 || (depth == 0 && at[-1] == ','))
			break;
	}
	return at;
}

static const char *end_of_closure(const char *counter)
{
	const char *end = counter + strspn(counter, "0123456789");

	return end + (*end == '}');
}

uint64_t hash_without_closures(const char *name, const struct idmap *renames)
{
	uint64_t hash = 1;
	const char *at = name;

	for (const char *counter; (counter = next_counter(name, at)); at = end_of_closure(counter))
		hash = hash_renamed(at, start_of_closure(at, counter), renames, hash);
	return hash_renamed(at, at + strlen(at), renames, hash);
}

struct closures name_closures(const char *name)
{
	struct closures closures = {0};

	for (const char *counter = next_counter(name, name);
	     counter && closures.count < COUNT_OF(closures.items);
	     counter = next_counter(name, end_of_closure(counter))) {
		const char *start = start_of_closure(name, counter);

		closures.is_of_one |= start == name;
		closures.items[closures.count++] =
			word_hash(start, (size_t)(end_of_closure(counter) - start));
	}
	return closures;
}
