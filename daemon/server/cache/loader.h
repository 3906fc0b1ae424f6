/* From paths to profiles, through the cache. Under a job, on any thread but the loop's. */
#pragma once

#include "server/rpc/method.h"

/* As call_profiles(). Reports the progress of the loads as that of the current job. */
struct error *loader_get(struct pool *pool, const struct load_request *requests, size_t count,
			 struct profile **out);

/* Where the profile's file is now. NULL if it has been deleted or overwritten. */
const char *loader_current_path(struct pool *pool, const struct profile *profile);
/* Drops the profiles that nobody can ask for any more, which also frees their files' disk space. */
void loader_drop_superseded(struct pool *pool);
