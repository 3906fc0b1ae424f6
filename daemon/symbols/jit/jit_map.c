#include "symbols/jit/jit_map.h"

#include "base/job.h"

static char line_ending(struct text text)
{
	return memchr(text.at, '\n', text_size(text)) ? '\n' : '\r';
}

/* Leaves the name in `line`. */
static bool parse_line(struct text *line, struct symbol *symbol)
{
	return text_take_hex(line, &symbol->start) && text_take_hex(line, &symbol->size) &&
	       symbol->size && text_size(*line) && *line->at;
}

struct symbol_table jit_map_parse(struct pool *pool, struct text text)
{
	SCRATCH_POOL(scratch, pool);
	listed_symbol_vec list = {0};
	struct text line;
	char ending = line_ending(text);

	for (size_t step = 0; text_take_line(&text, ending, &line); step++) {
		struct listed_symbol listed = {0};

		job_poll_at(step);
		if (!parse_line(&line, &listed.symbol))
			continue;
		listed.symbol.linkage_name = pool_strndup(pool, line.at, text_size(line));
		vec_push(scratch, &list, listed);
	}
	return symbol_table_of_layers(pool, &list);
}

bool jit_map_has_symbols(struct text text)
{
	struct symbol symbol;
	char ending = line_ending(text);

	for (struct text line; text_take_line(&text, ending, &line);)
		if (parse_line(&line, &symbol))
			return true;
	return false;
}
