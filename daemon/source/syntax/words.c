#include "source/syntax/words.h"

struct source_line line_take_word(struct source_line *line)
{
	size_t size = 0;

	while (line->size && !is_name_byte(*line->bytes))
		*line = line_from(*line, 1);
	while (size < line->size && is_name_byte(line->bytes[size]))
		size++;
	*line = line_from(*line, size);
	return (struct source_line){line->bytes - size, size};
}

bool line_has_word(struct source_line line, struct source_line word)
{
	for (size_t at = 0; word.size && at < line.size; at++) {
		const char *found = memmem(line.bytes + at, line.size - at, word.bytes, word.size);

		if (!found)
			break;
		at = (size_t)(found - line.bytes);
		if ((!at || !is_name_byte(found[-1])) &&
		    (at + word.size == line.size || !is_name_byte(found[word.size])))
			return true;
	}
	return false;
}
