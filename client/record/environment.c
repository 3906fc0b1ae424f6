#include "client/record/environment.h"

#include <unistd.h>

#include "client/base/memory.h"

const char *const *environment_list(const char *const *environment)
{
	return environment ? environment : (const char *const *)environ;
}

static bool sets(const char *entry, const char *name)
{
	return starts_with(entry, name) && entry[strlen(name)] == '=';
}

const char *environment_get(const char *const *environment, const char *name)
{
	for (environment = environment_list(environment); *environment; environment++)
		if (sets(*environment, name))
			return *environment + strlen(name) + 1;
	return NULL;
}

const char *const *environment_with(const char *const *environment, const char *name,
				    const char *value)
{
	const char **copy = NULL;
	size_t count = 0;

	for (environment = environment_list(environment); *environment; environment++)
		if (!sets(*environment, name))
			*APPEND(copy, count) = *environment;
	if (value)
		*APPEND(copy, count) = text_format("%s=%s", name, value);
	*APPEND(copy, count) = NULL;
	return copy;
}
