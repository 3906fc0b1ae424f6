#include "symbols/code/fingerprint.h"

#include <elf.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/job.h"
#include "symbols/code/references.h"
#include "symbols/code/target_hash.h"

static bool is_padding(const struct decoded *instruction)
{
	static const char *const fillers[] = {"int3", "xchg %ax,%ax", "leal (%esi), %esi",
					      "leal (%edi), %edi"};
	if (!*instruction->text)
		return false;

	const char *text = instruction_mnemonic(instruction);

	for (size_t i = 0; i < COUNT_OF(fillers); i++)
		if (strcmp(text, fillers[i]) == 0)
			return true;
	return starts_with(text, "nop");
}

/* On arm64, what counts is the address that a later instruction makes of a page or an anchor. */
static bool is_arm64_base(const struct subject *subject, const struct decoded *instruction)
{
	return instruction->reference_count && instruction->references->kind == REFERENCE_BASE &&
	       binary_machine(subject->binary) == EM_AARCH64;
}

static void drop_padding(struct subject *subject)
{
	decoded_vec *instructions = &subject->instructions;
	size_t kept = 0;

	vec_each (instruction, instructions)
		if (!is_padding(instruction) && !is_arm64_base(subject, instruction))
			instructions->items[kept++] = *instruction;
	instructions->count = kept;
}

static void note_references(struct subject *subject)
{
	vec_each (instruction, &subject->instructions) {
		for (size_t i = 0; i < instruction->reference_count; i++) {
			const struct reference *reference = &instruction->references[i];

			if (reference->target - subject->symbol->start < subject->symbol->size)
				continue;
			const struct symbol *object =
				binary_object_at(subject->binary, reference->target);

			if (reference->kind == REFERENCE_BASE)
				subject->got = reference->target;
			else if (object)
				idmap_put(&subject->objects, object->start, 0);
		}
	}
}

static uint64_t hash_instruction(const struct subject *subject, const struct decoded *instruction,
				 uint64_t hash)
{
	const struct reference *first = instruction->references;
	uint32_t done = 0;

	if (!instruction->reference_count && binary_machine(subject->binary) == EM_X86_64)
		return hash_bytes(instruction->bytes, instruction->size, hash);
	/* A linker can turn arm64's `adrp` and `add` into `adr`: only the destination counts. */
	if (instruction->reference_count && first->kind == REFERENCE_ADDRESS &&
	    binary_machine(subject->binary) == EM_AARCH64) {
		const char *destination = instruction->text + strcspn(instruction->text, " ");

		return hash_bytes(destination, strcspn(destination, ","),
				  hash ^ target_hash(subject, instruction, first));
	}

	for (size_t i = 0; i < instruction->reference_count; i++) {
		const struct reference *reference = &instruction->references[i];
		uint64_t target = target_hash(subject, instruction, reference);

		hash = hash_bytes(instruction->text + done, reference->text_from - done, hash);
		hash = hash_words(target, hash);
		done = reference->text_to;
	}
	return hash_text(instruction->text + done, hash);
}

struct fingerprint_request {
	struct subject subject;
	struct fingerprint result;
	callee_vec callees;
};

static void keep(struct fingerprint_request *request)
{
	struct image *image = image_of(request->subject.binary);
	struct pool *pool = image->known_by_symbol.pool;

	guard_lock(&image->lock);
	request->result.callee_count = (uint32_t)request->callees.count;
	if (request->callees.count)
		request->result.callees = pool_copy(pool, request->callees.items,
						    request->callees.count * sizeof(struct callee));
	vec_push(pool, &image->known, request->result);
	idmap_put(&image->known_by_symbol, request->subject.index,
		  (uint32_t)image->known.count - 1);
	guard_unlock(&image->lock);
}

static struct error *compute(void *argument)
{
	struct fingerprint_request *request = argument;
	struct subject *subject = &request->subject;
	struct error *error = decode_symbol(subject->pool, subject->binary, subject->index,
					    DECODE_TO_COMPARE, &subject->instructions);

	/* Code that is not at hand has no instructions, which is the answer. */
	error_free(error);
	subject->symbol = binary_symbol(subject->binary, subject->index);
	drop_padding(subject);
	note_references(subject);
	vec_each (instruction, &subject->instructions) {
		job_poll_at(request->result.instructions++);
		request->result.shape =
			hash_instruction(subject, instruction, request->result.shape);
	}
	request->result.hash = request->result.shape;
	vec_each (callee, &request->callees)
		request->result.hash = hash_words(callee->name, request->result.hash);
	keep(request);
	return NULL;
}

struct fingerprint fingerprint_symbol(struct binary *binary, uint32_t symbol)
{
	struct image *image = image_of(binary);

	guard_lock(&image->lock);
	uint32_t id = idmap_get(&image->known_by_symbol, symbol);
	struct fingerprint known = id == NO_ID ? (struct fingerprint){0} : image->known.items[id];
	guard_unlock(&image->lock);

	if (id != NO_ID)
		return known;

	/* The caller gives no pool, so this one must go by hand if the work unwinds. */
	struct pool *pool = pool_create(NULL);
	struct fingerprint_request request = {.subject = {.pool = pool,
							  .binary = binary,
							  .image = image,
							  .index = symbol,
							  .objects.pool = pool,
							  .callees = &request.callees}};
	struct error *error = guard_run(compute, &request);

	pool_destroy(pool);
	if (error)
		guard_raise(error);
	return request.result;
}

bool fingerprints_equal_but_for_names(struct pool *pool, struct binary *old_binary,
				      uint32_t old_symbol, struct binary *new_binary,
				      uint32_t new_symbol)
{
	enum {
		MOST_COMPARED = 4096
	};
	SCRATCH_POOL(scratch, pool);
	VEC(uint64_t) couples = {0};
	struct idmap seen = {.pool = scratch};

	vec_push(scratch, &couples, pack_ids(old_symbol, new_symbol));
	for (size_t next = 0; next < couples.count; next++) {
		struct fingerprint old =
			fingerprint_symbol(old_binary, (uint32_t)(couples.items[next] >> 32));
		struct fingerprint new =
			fingerprint_symbol(new_binary, (uint32_t)couples.items[next]);

		job_poll();
		if (next == MOST_COMPARED || !old.instructions || old.shape != new.shape ||
		    old.callee_count != new.callee_count)
			return false;
		for (uint32_t i = 0; i < old.callee_count; i++) {
			struct callee was = old.callees[i], is = new.callees[i];
			uint64_t couple = pack_ids(was.symbol, is.symbol);

			if (was.name == is.name)
				continue;
			if (was.symbol == NO_ID || is.symbol == NO_ID)
				return false;
			if (idmap_get_or_put(&seen, couple, (uint32_t)couples.count) ==
			    couples.count)
				vec_push(scratch, &couples, couple);
		}
	}
	return true;
}
