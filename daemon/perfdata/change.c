#include "perfdata/change.h"

#include "perfdata/features.h"
#include "perfdata/sample.h"

enum {
	PROTECTION_EXECUTE = 4,
	KSYMBOL_UNREGISTER = 1,
	MISC_NAME_OF_EXEC = 1 << 13,
};

static const struct event *event_of_trailer(const struct header *header, const struct cursor *body)
{
	size_t from_end = header->trailer_id_word * 8;
	uint32_t event = NO_ID;

	if (header->recorded_events > 1 && from_end <= cursor_left(body))
		event = sample_event_of_id(header, load_u64(body->end - from_end, body->swapped));
	return &header->events.items[event == NO_ID ? 0 : event];
}

struct trailer change_take_trailer(const struct header *header, struct cursor *body)
{
	const struct event *event = event_of_trailer(header, body);
	uint64_t fields = event->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
						SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER);
	size_t size = 8 * (size_t)__builtin_popcountll(fields);
	struct trailer trailer = {NO_ID, NO_ID, NO_ID, 0};

	if (!event->sample_id_all || size > cursor_left(body))
		return trailer;
	struct cursor words = cursor_over(body->end - size, size, body->swapped);

	body->end -= size;
	if (fields & SAMPLE_TID) {
		trailer.pid = cursor_u32(&words);
		trailer.tid = cursor_u32(&words);
	}
	if (fields & SAMPLE_TIME)
		trailer.time = cursor_u64(&words);
	if (trailer.time == UINT64_MAX)
		trailer.time = 0;
	cursor_take(&words, (size_t)__builtin_popcountll(fields & (SAMPLE_ID | SAMPLE_STREAM_ID)),
		    8);
	if (fields & SAMPLE_CPU)
		trailer.cpu = cursor_u32(&words);
	return trailer;
}

static void decode_file_identity(struct record *record, struct change *map)
{
	struct cursor identity = cursor_split(&record->body, 24);

	if (identity.overrun)
		return;
	if (record->misc & MISC_MMAP_BUILD_ID) {
		map->build_id = build_id_from(identity.at + 4, identity.at[0]);
		return;
	}
	map->device_major = cursor_u32(&identity);
	map->device_minor = cursor_u32(&identity);
	map->inode = cursor_u64(&identity);
	map->inode_generation = cursor_u64(&identity);
}

static void decode_map(struct record *record, struct change *map)
{
	struct cursor *body = &record->body;

	map->kind = (record->misc & MISC_MODE_MASK) == MISC_MODE_KERNEL ? CHANGE_KERNEL_MAP
									: CHANGE_MAP;
	map->pid = cursor_u32(body);
	map->tid = cursor_u32(body);
	map->start = cursor_u64(body);
	map->length = cursor_u64(body);
	map->file_offset = cursor_u64(body);
	map->executable = !(record->misc & MISC_MMAP_DATA);
	if (record->type == RECORD_MMAP2) {
		decode_file_identity(record, map);
		map->executable |= (cursor_u32(body) & PROTECTION_EXECUTE) != 0;
		cursor_u32(body); /* flags */
	}
}

static void decode_fork(struct record *record, struct change *fork)
{
	fork->kind = CHANGE_FORK;
	fork->pid = cursor_u32(&record->body);
	fork->parent_pid = cursor_u32(&record->body);
	fork->tid = cursor_u32(&record->body);
	fork->parent_tid = cursor_u32(&record->body);
	fork->copies_maps = !(record->misc & MISC_FORK_OF_RUNNING_TASK);
}

/* False for code that goes away: its range can stay, as nothing runs there until it is reused. */
static bool decode_kernel_code(struct cursor *body, struct change *code)
{
	code->kind = CHANGE_KERNEL_CODE;
	code->start = cursor_u64(body);
	code->length = cursor_u32(body);
	cursor_u16(body); /* type */
	return !(cursor_u16(body) & KSYMBOL_UNREGISTER);
}

enum change_outcome change_decode(struct pool *pool, const struct header *header,
				  struct record record, struct change *out)
{
	*out = (struct change){.time = change_take_trailer(header, &record.body).time};
	switch (record.type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if ((record.misc & MISC_MODE_MASK) > MISC_MODE_USER)
			return CHANGE_IRRELEVANT;
		decode_map(&record, out);
		break;
	case RECORD_COMM:
		out->kind = CHANGE_NAME;
		out->is_exec = record.misc & MISC_NAME_OF_EXEC;
		out->pid = cursor_u32(&record.body);
		out->tid = cursor_u32(&record.body);
		break;
	case RECORD_FORK:
		decode_fork(&record, out);
		break;
	case RECORD_EXIT:
		decode_fork(&record, out);
		out->kind = CHANGE_EXIT;
		if (out->pid != out->tid)
			return CHANGE_IRRELEVANT;
		break;
	case RECORD_KSYMBOL:
		if (!decode_kernel_code(&record.body, out))
			return CHANGE_IRRELEVANT;
		break;
	default:
		return CHANGE_IRRELEVANT;
	}
	if (record.body.overrun)
		return CHANGE_DAMAGED;
	if (out->kind != CHANGE_FORK && out->kind != CHANGE_EXIT)
		out->name = features_text(pool, record.body);
	return CHANGE_DECODED;
}
