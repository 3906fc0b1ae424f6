/* Counts the memory and the descriptors that the daemon holds, and limits them. Any thread. */
#pragma once

#include "base/error.h"

/*
 * `reclaim` is called when a charge would pass the limit; it frees something and says whether it
 * could. It runs inside any allocation, so it takes only short locks, and waits for no job.
 */
void budget_configure(size_t limit, bool (*reclaim)(void));
size_t budget_limit(void);
size_t budget_used(void);

struct error *budget_charge(size_t bytes);
/* Lets this thread pass the limit by so much, until the next call. */
void budget_allow_overdraft(size_t bytes);
void budget_release(size_t bytes);

/* The same for the descriptors that pools hold, but passing this limit is no error. */
void budget_configure_descriptors(size_t limit, bool (*reclaim)(void));
void budget_note_opened(void);
void budget_note_closed(void);

/* For fault sweeps: the nth charge of `at_least` bytes from now fails. 0 turns that off. */
void budget_fail_at(unsigned long nth, size_t at_least);
