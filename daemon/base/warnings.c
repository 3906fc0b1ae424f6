#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>

void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
{
	char message[8192];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	vec_each (known, &warnings->list)
		if (same_text(known->code, code) && same_text(known->message, message))
			return;
	vec_push(warnings->pool, &warnings->list,
		 (struct warning){code, pool_strdup(warnings->pool, message)});
}
