#include "symbols/cached_tables.h"

#include <inttypes.h>

#include "base/hash.h"
#include "store/cache.h"
#include "store/store.h"
#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/index.h"
#include "symbols/kallsyms.h"

enum {
	BOOT_ID_SIZE = 36
};

struct boot {
	struct cache_name name; /* without a key if the kernel hides its addresses or its boot */
	/* The file has only distances from here, so it does not give away where the kernel is. */
	uint64_t text_start;
};

/* The key is the same for each boot, so that one file takes the place of the other. */
static struct boot this_boot(struct pool *pool)
{
	struct text id = text_of_file(pool, "/proc/sys/kernel/random/boot_id", BOOT_ID_SIZE);
	struct text head = text_of_file(pool, LIVE_KALLSYMS, KALLSYMS_HEAD_SIZE);
	struct boot boot = {.text_start = kallsyms_address_of(head, "_stext")};

	if (boot.text_start && text_size(id) == BOOT_ID_SIZE)
		boot.name =
			(struct cache_name){store_key(pool, "kernel-symbols", LIVE_KALLSYMS),
					    pool_printf(pool, "%.*s %" PRIx64, BOOT_ID_SIZE, id.at,
							hash_bytes(head.at, text_size(head), 0))};
	return boot;
}

static void write_kernel(struct pool *pool, struct binary *binary)
{
	struct boot boot = this_boot(pool);
	struct buffer bytes = {.pool = pool};
	uint32_t count = binary_symbol_count(binary);
	uint64_t end = boot.text_start;

	write_uleb(&bytes, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct symbol *symbol = binary_symbol(binary, i);

		write_uleb(&bytes, symbol->start - end);
		write_uleb(&bytes, symbol->size);
		buffer_add(&bytes, symbol->linkage_name, strlen(symbol->linkage_name) + 1);
		end = symbol->start + symbol->size;
	}
	struct cursor whole = cursor_over(bytes.items, bytes.count, false);

	if (count)
		store_cache_write(pool, boot.name, &whole, 1);
}

bool cached_tables_read_kernel(struct pool *pool, struct symbol_table *out)
{
	if (!store_folder())
		return false;
	SCRATCH_POOL(scratch, pool);
	struct boot boot = this_boot(scratch);
	struct cursor bytes = store_cache_read(pool, boot.name);
	uint64_t count = read_uleb(&bytes), end = boot.text_start;

	if (!count || count > LESSER(cursor_left(&bytes), (size_t)UINT32_MAX))
		return false;
	*out = (struct symbol_table){pool_new_array(pool, struct symbol, count), (uint32_t)count};
	for (struct symbol *symbol = out->symbols; symbol < out->symbols + count; symbol++) {
		symbol->start = end + read_uleb(&bytes);
		symbol->size = read_uleb(&bytes);
		symbol->linkage_name = read_string(&bytes);
		end = symbol->start + symbol->size;
	}
	return !bytes.overrun;
}

bool cached_tables_are_due(const struct binary *binary)
{
	return binary_cache_state(binary) == BINARY_CACHE_DUE && store_folder();
}

void cached_tables_write(struct pool *pool, struct binary *binary)
{
	if (!binary_advance_cache_state(binary, BINARY_CACHE_DUE) || !store_cache_is_writable(pool))
		return;
	SCRATCH_POOL(scratch, pool);

	if (binary_source(binary)->list)
		write_kernel(scratch, binary);
	else
		dwarf_index_write(scratch, binary);
}
