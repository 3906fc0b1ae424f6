/* Reads members of parameters that the schema has already passed. A NULL object has no members. */
#pragma once

#include <cJSON.h>

#include "base/common.h"

static inline const cJSON *params_get(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

static inline const char *params_string(const cJSON *object, const char *key, const char *fallback)
{
	const cJSON *member = params_get(object, key);

	return cJSON_IsString(member) ? member->valuestring : fallback;
}

static inline double params_real(const cJSON *object, const char *key, double fallback)
{
	const cJSON *member = params_get(object, key);

	return cJSON_IsNumber(member) ? member->valuedouble : fallback;
}

/* For a member whose schema is `count`. */
static inline uint32_t params_count(const cJSON *object, const char *key, uint32_t fallback)
{
	return (uint32_t)params_real(object, key, fallback);
}

static inline bool params_flag(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(params_get(object, key));
}
