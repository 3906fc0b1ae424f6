#include "base/budget.h"

#include <stdatomic.h>

#include "base/lock.h"

static size_t limit = SIZE_MAX / 2;
static bool (*reclaim)(void);
static atomic_size_t used;
static _Thread_local size_t overdraft;
static atomic_long charges_until_failure;
static atomic_size_t failing_size;

void budget_configure(size_t new_limit, bool (*new_reclaim)(void))
{
	limit = LESSER(new_limit, SIZE_MAX / 2);
	reclaim = new_reclaim;
}

size_t budget_limit(void)
{
	return limit;
}

size_t budget_used(void)
{
	return used;
}

static bool must_fail(size_t bytes)
{
	return charges_until_failure > 0 && bytes >= failing_size && --charges_until_failure == 0;
}

struct error *budget_charge(size_t bytes)
{
	short_lock_forbids("allocate");
	if (bytes <= limit && !must_fail(bytes)) {
		do {
			if (atomic_fetch_add(&used, bytes) + bytes <= limit + overdraft)
				return NULL;
			used -= bytes;
		} while (reclaim && reclaim());
	}
	return error_new(ERROR_MEMORY,
			 "this needs more than the daemon's memory budget of %zu MiB; "
			 "restart perfqd with a larger --max-memory",
			 limit >> 20);
}

void budget_allow_overdraft(size_t bytes)
{
	overdraft = bytes;
}

void budget_release(size_t bytes)
{
	used -= bytes;
}

static size_t descriptor_limit = SIZE_MAX;
static bool (*reclaim_descriptors)(void);
static atomic_size_t descriptors;

void budget_configure_descriptors(size_t new_limit, bool (*new_reclaim)(void))
{
	descriptor_limit = new_limit;
	reclaim_descriptors = new_reclaim;
}

void budget_note_opened(void)
{
	descriptors++;
	while (descriptors > descriptor_limit && reclaim_descriptors())
		continue;
}

void budget_note_closed(void)
{
	descriptors--;
}

void budget_fail_at(unsigned long nth, size_t at_least)
{
	failing_size = at_least;
	charges_until_failure = (long)nth;
}
