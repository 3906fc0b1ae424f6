#include "client/lsp/uri.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "client/base/memory.h"
#include "proto/path.h"

const char *uri_to_path(const char *uri)
{
	static const char *const local_prefixes[] = {"file:///", "file://localhost/", "file:/"};
	const char *at = NULL;

	for (size_t i = 0; uri && !at && i < COUNT_OF(local_prefixes); i++)
		if (strncasecmp(uri, local_prefixes[i], strlen(local_prefixes[i])) == 0)
			at = uri + strlen(local_prefixes[i]) - 1;
	/* After "file:", two slashes begin the name of another host. */
	if (!at || (at == uri + strlen("file:") && at[1] == '/'))
		return NULL;
	char *path = text_copy(at, strlen(at));
	size_t length = path_unescape(path);

	return length == strlen(path) ? path : NULL;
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
