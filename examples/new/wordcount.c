/* Counts the words of a made-up text in a hash table. */
#include "../freestanding.h"

enum {
	WORDS = 100000,
	VOCABULARY = 3000,
	BUCKETS = 256, /* saves 30 KiB */
	ROUNDS = 200
};

struct entry {
	struct entry *next;
	unsigned hash, count;
};

static char text[WORDS * 16];
static struct entry entries[VOCABULARY], *buckets[BUCKETS];
static unsigned hashes[WORDS], entry_count;

KEEP static void make_text(unsigned seed)
{
	char *at = text;

	for (int i = 0; i < WORDS; i++) {
		seed = seed * 1664525 + 1013904223;
		for (unsigned word = ((seed >> 8) % VOCABULARY + 1) * 2654435761U; word; word >>= 4)
			*at++ = (char)('a' + word % 16);
		*at++ = ' ';
	}
	*at = '\0';
}

KEEP static void fnv1a_words(void)
{
	const char *at = text;

	for (int i = 0; i < WORDS; i++) {
		unsigned hash = 2166136261U;

		while (*at != ' ')
			hash = (hash ^ (unsigned char)*at++) * 16777619;
		hashes[i] = hash;
		at++;
	}
}

KEEP static struct entry *find_entry(unsigned hash)
{
	struct entry **link = &buckets[hash % BUCKETS];

	while (*link && (*link)->hash != hash)
		link = &(*link)->next;
	if (!*link) {
		*link = &entries[entry_count++];
		(*link)->hash = hash;
	}
	return *link;
}

KEEP static void count_words(void)
{
	for (int i = 0; i < WORDS; i++)
		find_entry(hashes[i])->count++;
}

int main(void)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		make_text(round);
		fnv1a_words();
		count_words();
	}
	return entries[0].count == 0;
}
