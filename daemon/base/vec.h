/* Growing arrays in a pool. A zeroed one is empty. Give a vector the same pool in every call. */
#pragma once

#include <stdlib.h>

#include "base/pool.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

typedef VEC(uint32_t) id_vec;

#define vec_item_size(vec) sizeof(__typeof__((vec)->items[0]))

#define vec_set_capacity(pool, vec, new_capacity)                                          \
	({                                                                                 \
		size_t capacity_ = (new_capacity);                                         \
		(vec)->items = pool_resize(pool, (vec)->items, (vec)->capacity, capacity_, \
					   vec_item_size(vec));                            \
		(vec)->capacity = capacity_;                                               \
	})

static inline size_t vec_grown_capacity(size_t capacity, size_t needed)
{
	return GREATER(needed, capacity * 2 + 8);
}

/* Makes room for `extra` more items. */
#define vec_reserve(pool, vec, extra)                                                              \
	((vec)->capacity - (vec)->count < (extra)                                                  \
		 ? (void)vec_set_capacity(                                                         \
			   pool, vec, vec_grown_capacity((vec)->capacity, (vec)->count + (extra))) \
		 : (void)0)

/* The value is computed first, so it may read the vector. */
#define vec_push(pool, vec, ...)                                     \
	({                                                           \
		__typeof__((vec)->items[0]) pushed_ = (__VA_ARGS__); \
		vec_reserve(pool, vec, 1);                           \
		(void)((vec)->items[(vec)->count++] = pushed_);      \
	})

/* Gives the vector its own copy of its items, in place of those that it shares with another. */
#define vec_unshare(pool, vec)                                                            \
	((vec)->items = pool_copy(pool, (vec)->items, (vec)->count * vec_item_size(vec)), \
	 (void)((vec)->capacity = (vec)->count))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
/* Gives back the spare room. */
#define vec_trim(pool, vec) ((void)vec_set_capacity(pool, vec, (vec)->count))
#define vec_release(pool, vec) ((vec)->count = 0, vec_trim(pool, vec))

#define vec_each(item, vec)                                                                   \
	for (__auto_type item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; \
	     (item)++)

#define vec_sort(vec, compare)                                                             \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) \
			  : (void)0)
/* `compare` takes `context` as its third argument. */
#define vec_sort_with(vec, compare, context)                                                 \
	((vec)->count > 1                                                                    \
		 ? qsort_r((vec)->items, (vec)->count, vec_item_size(vec), compare, context) \
		 : (void)0)
