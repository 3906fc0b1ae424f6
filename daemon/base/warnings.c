#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>

/* In percent of a recording: well under the noise between two runs. */
#define MINOR_SHARE 0.5

static struct warning *find(const struct warnings *warnings, const char *code, const char *message)
{
	vec_each (known, &warnings->list)
		if (same_text(known->code, code) && same_text(known->message, message))
			return known;
	return NULL;
}

static struct warning *add_once(struct warnings *warnings, struct warning warning)
{
	struct warning *known = find(warnings, warning.code, warning.message);

	if (known)
		return known;
	warning.message = pool_strdup(warnings->pool, warning.message);
	warning.recording = pool_strdup(warnings->pool, warning.recording);
	vec_push(warnings->pool, &warnings->list, warning);
	return vec_last(&warnings->list);
}

static struct warning *add(struct warnings *warnings, struct warning warning, const char *format,
			   va_list args)
{
	char message[8192];

	vsnprintf(message, sizeof(message), format, args);
	warning.message = message;
	return add_once(warnings, warning);
}

size_t warnings_take_over(struct warnings *warnings, const struct warning *warning)
{
	struct warning *own = add_once(warnings, *warning);

	own->is_ordinary = warning->is_ordinary;
	return (size_t)(own - warnings->list.items);
}

void warnings_replace(struct warnings *warnings, const struct warnings *model)
{
	warnings->list.count = 0;
	vec_each (warning, &model->list)
		add_once(warnings, *warning);
}

void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(warnings, (struct warning){.code = code}, format, args);
	va_end(args);
}

struct warning *warnings_add_share(struct warnings *warnings, const char *code,
				   const char *recording, double share, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct warning *added = add(
		warnings, (struct warning){.code = code, .recording = recording, .share = share},
		format, args);

	va_end(args);
	return added;
}

static double largest_sum(const struct warnings *warnings, const char *code, bool with_ordinary)
{
	double most = 0;

	vec_each (one, &warnings->list) {
		double sum = 0;

		if (!one->recording || !same_text(one->code, code))
			continue;
		vec_each (other, &warnings->list)
			if (same_text(other->code, code) &&
			    (with_ordinary || !other->is_ordinary) &&
			    same_text(other->recording, one->recording))
				sum += other->share;
		most = GREATER(most, sum);
	}
	return LESSER(most, 100);
}

double warnings_code_share(const struct warnings *warnings, const char *code)
{
	return largest_sum(warnings, code, true);
}

void warnings_mark_if_minor(struct warnings *warnings, const char *code)
{
	bool is_minor = largest_sum(warnings, code, false) < MINOR_SHARE;

	vec_each (warning, &warnings->list)
		if (same_text(warning->code, code))
			warning->is_minor =
				warning->is_ordinary || (is_minor && warning->recording);
}
