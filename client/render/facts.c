#include "client/render/facts.h"

#define VALUE_COLUMN 12

const struct view plain_view = {.format = FORMAT_TEXT};

void fact_print(const char *label, const char *value)
{
	if (!value || !*value)
		return;
	output_text(STYLE_BOLD, label);
	output_spaces(VALUE_COLUMN - strlen(label));
	output_paragraph(STYLE_PLAIN, value, VALUE_COLUMN, output_width());
}
