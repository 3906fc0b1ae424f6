#include "client/lsp/uri.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "client/base/memory.h"

const char *uri_to_path(const char *uri)
{
	static const char *const local_prefixes[] = {"file:///", "file://localhost/", "file:/"};
	struct builder path = {0};
	const char *at = NULL;

	for (size_t i = 0; uri && !at && i < COUNT_OF(local_prefixes); i++)
		if (strncasecmp(uri, local_prefixes[i], strlen(local_prefixes[i])) == 0)
			at = uri + strlen(local_prefixes[i]) - 1;
	/* After "file:", two slashes begin the name of another host. */
	if (!at || (at == uri + strlen("file:") && at[1] == '/'))
		return NULL;
	for (; *at; at++) {
		char byte = *at;

		if (byte == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			byte = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
			at += 2;
		}
		if (!byte)
			return NULL;
		builder_add(&path, &byte, 1);
	}
	return builder_text(&path);
}

const char *uri_from_path(const char *path)
{
	struct builder uri = {0};

	builder_put(&uri, "file://");
	for (const char *at = path; *at; at++) {
		unsigned char byte = (unsigned char)*at;

		if ((byte < 0x80 && isalnum(byte)) || strchr("/-._~", byte))
			builder_add(&uri, at, 1);
		else
			builder_put(&uri, text_format("%%%02X", byte));
	}
	return builder_text(&uri);
}

const char *path_without_links(const char *path)
{
	char real[PATH_MAX];

	return realpath(path, real) ? text_copy(real, strlen(real)) : path;
}
