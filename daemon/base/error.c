#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct error no_memory = {ERROR_MEMORY, "out of memory", false};

static struct error *compose(enum error_kind kind, const char *cause, const char *format,
			     va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return &no_memory;
	size_t size = strlen(text) + (cause ? strlen(cause) + 2 : 0) + 1;
	struct error *error = malloc(sizeof(*error) + size);

	if (error) {
		char *message = (char *)(error + 1);

		snprintf(message, size, "%s%s%s", text, cause ? ": " : "", cause ? cause : "");
		*error = (struct error){kind, message, false};
	}
	free(text);
	return error ? error : &no_memory;
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct error *error = compose(kind, NULL, format, args);
	va_end(args);
	return error;
}

static enum error_kind kind_of_errno(int number)
{
	switch (number) {
	case ENOENT:
	case ENOTDIR:
		return ERROR_NOT_FOUND;
	case EACCES:
	case EPERM:
		return ERROR_PERMISSION;
	case ENOMEM:
		return ERROR_MEMORY;
	case EMFILE:
	case ENFILE:
		return ERROR_LIMIT;
	default:
		return ERROR_IO;
	}
}

struct error *error_errno(int number, const char *format, ...)
{
	char reason[128];
	va_list args;

	va_start(args, format);
	struct error *error = compose(kind_of_errno(number),
				      strerror_r(number, reason, sizeof(reason)), format, args);
	va_end(args);
	return error;
}

static struct error *set_permanence(struct error *error, bool is_permanent)
{
	if (error != &no_memory)
		error->is_permanent = is_permanent;
	return error;
}

struct error *error_make_permanent(struct error *error)
{
	return set_permanence(error, true);
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct error *error = compose(cause->kind, cause->message, format, args);
	va_end(args);
	set_permanence(error, cause->is_permanent);
	error_free(cause);
	return error;
}

struct error *error_copy(const struct error *error)
{
	return set_permanence(error_new(error->kind, "%s", error->message), error->is_permanent);
}

void error_free(struct error *error)
{
	if (error != &no_memory)
		free(error);
}
