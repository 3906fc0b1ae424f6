/* Counts the words of a made-up text in a hash table. */
#include "../freestanding.h"

enum {
	WORDS = 100000,
	VOCABULARY = 3000,
	BUCKETS = 4096,
	ROUNDS = 150
};

struct entry {
	struct entry *next;
	unsigned hash, count;
};

static char text[WORDS * 16];
static struct entry entries[VOCABULARY], *buckets[BUCKETS];
static unsigned entry_count;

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

KEEP static unsigned hash_word(const char *word, const char *end)
{
	unsigned hash = 2166136261U;

	while (word < end)
		hash = (hash ^ (unsigned char)*word++) * 16777619;
	return hash;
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

KEEP static const char *end_of_word(const char *word)
{
	while (*word != ' ')
		word++;
	return word;
}

KEEP static void count_words(void)
{
	for (const char *word = text, *end; *word; word = end + 1) {
		end = end_of_word(word);
		find_entry(hash_word(word, end))->count++;
	}
}

int main(void)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		make_text(round);
		count_words();
	}
	return entries[0].count == 0;
}
