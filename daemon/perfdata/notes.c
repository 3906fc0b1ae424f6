#include "perfdata/notes.h"

enum {
	MAX_NOTES = 4096
};

void notes_read(struct header *header, struct cursor tail)
{
	struct note_trailer trailer;

	while (cursor_left(&tail) >= sizeof(trailer) && header->notes.count < MAX_NOTES) {
		tail.end -= sizeof(trailer);
		memcpy(&trailer, tail.end, sizeof(trailer));

		size_t key_size = le32toh(trailer.key_size), size = le32toh(trailer.value_size);

		if (memcmp(trailer.magic, NOTE_MAGIC, sizeof(trailer.magic)) != 0 ||
		    (uint64_t)key_size + size > cursor_left(&tail))
			return;
		tail.end -= key_size + size;

		char *value = pool_new_array(header->pool, char, size + 1);

		memcpy(value, tail.end, size);
		vec_push(header->pool, &header->notes,
			 (struct note){pool_strndup(header->pool, (const char *)tail.end + size,
						    key_size),
				       value, size});
	}
}

const struct note *header_find_note(const struct header *header, const char *key)
{
	vec_each (note, &header->notes)
		if (same_text(note->key, key))
			return note;
	return NULL;
}

const char *header_note(const struct header *header, const char *key)
{
	const struct note *note = header_find_note(header, key);

	return note ? note->value : NULL;
}
