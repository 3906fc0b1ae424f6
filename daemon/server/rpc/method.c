#include "server/rpc/method.h"

#include "server/cache/loader.h"
#include "server/cache/source_retention.h"

/* The linker gathers the entries, and names the ends of their section. */
extern const struct method *const first_method[] __asm__("__start_perfq_methods");
extern const struct method *const end_of_methods[] __asm__("__stop_perfq_methods");

const struct method *const *method_table(size_t *count)
{
	*count = (size_t)(end_of_methods - first_method);
	return first_method;
}

struct error *call_profiles(struct call *call, const struct load_request *requests, size_t count,
			    struct profile **out)
{
	TRY(loader_get(call->pool, requests, count, out));
	for (size_t i = 0; i < count; i++)
		TRY(source_retention_start(call, out[i], &requests[i].options));
	return NULL;
}
