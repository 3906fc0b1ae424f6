#include <pthread.h>
#include <stdio.h>

#include "server/rpc/params.h"
#include "server/rpc/schema.h"

static cJSON *documents; /* by file name */

static void parse_files(void)
{
	documents = cJSON_CreateObject();
	for (const struct schema_file *file = schema_files; file->name; file++)
		cJSON_AddItemToObjectCS(documents, file->name,
					cJSON_Parse((const char *)file->text));
}

void schema_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, parse_files);
}

const cJSON *schema_find(const char *reference)
{
	const cJSON *found = documents;

	while (found && *reference) {
		size_t length = strcspn(reference, "#/");

		for (found = found->child; found; found = found->next)
			if (found->string && strncmp(found->string, reference, length) == 0 &&
			    !found->string[length])
				break;
		reference += length + strspn(reference + length, "#/");
	}
	return found;
}

const cJSON *schema_of_params(const char *method)
{
	char reference[128];

	snprintf(reference, sizeof(reference), "%s.json#/$defs/params", method);
	return schema_find(reference);
}
