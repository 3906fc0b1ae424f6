#include "proto/path.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char *path_below(const char *path, const char *folder)
{
	size_t size = strlen(folder);

	while (size && folder[size - 1] == '/')
		size--;
	if (strncmp(path, folder, size) != 0 || (path[size] && path[size] != '/'))
		return NULL;
	return path + size + strspn(path + size, "/");
}

size_t path_unescape(char *path)
{
	char *to = path;

	for (const char *at = path; *at; at++) {
		bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) &&
				 isxdigit((unsigned char)at[2]);

		*to++ = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
		at += is_escape ? 2 : 0;
	}
	*to = '\0';
	return (size_t)(to - path);
}
