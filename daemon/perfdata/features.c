#include "perfdata/features.h"

#include "base/buffer.h"

const char *features_text(struct pool *pool, struct cursor text)
{
	return pool_strndup(pool, (const char *)text.at, cursor_left(&text));
}

/* NULL if it is cut or empty. */
static const char *read_string(struct pool *pool, struct cursor *section)
{
	uint32_t size = cursor_u32(section);
	const char *text = features_text(pool, cursor_split(section, size));

	return *text ? text : NULL;
}

void features_read_build_id(struct header *header, uint16_t misc, struct cursor body)
{
	cursor_u32(&body); /* pid */

	const uint8_t *id = cursor_take(&body, 24, 1);
	unsigned mode = misc & MISC_MODE_MASK;

	if (!id || mode > MISC_MODE_USER)
		return;
	vec_push(header->pool, &header->binaries,
		 (struct listed_binary){features_text(header->pool, body),
					build_id_from(id, misc & MISC_BUILD_ID_SIZE
								  ? id[BUILD_ID_MAX]
								  : BUILD_ID_MAX),
					mode == MISC_MODE_KERNEL});
}

static void read_build_ids(struct header *header, struct cursor section)
{
	while (cursor_left(&section) >= RECORD_HEADER_SIZE) {
		cursor_u32(&section);

		uint16_t misc = cursor_u16(&section), size = cursor_u16(&section);

		if (size < RECORD_HEADER_SIZE)
			return;
		features_read_build_id(header, misc,
				       cursor_split(&section, size - RECORD_HEADER_SIZE));
	}
}

static void read_event_names(struct header *header, struct cursor section)
{
	uint32_t count = cursor_u32(&section), attr_size = cursor_u32(&section);

	for (uint32_t position = 0; position < count && !section.overrun; position++) {
		cursor_take(&section, attr_size, 1);

		uint32_t id_count = cursor_u32(&section);
		const char *name = read_string(header->pool, &section);
		struct cursor ids = cursor_split(&section, (uint64_t)id_count * 8);
		uint32_t event = idmap_get(&header->event_of_id, cursor_u64(&ids));

		if (event == NO_ID && count == header->events.count)
			event = position;
		if (name && event != NO_ID)
			header->events.items[event].name = name;
	}
}

static void read_command(struct header *header, struct cursor section)
{
	struct buffer command = {.pool = header->pool};

	for (uint32_t count = cursor_u32(&section); count && !section.overrun; count--) {
		const char *word = read_string(header->pool, &section);

		buffer_printf(&command, "%s%s", command.count ? " " : "", word ? word : "");
		vec_push(header->pool, &header->command_words, word ? word : "");
	}
	header->command = buffer_text(&command);
}

void features_read(struct header *header, uint64_t feature, struct cursor section)
{
	switch (feature) {
	case FEATURE_BUILD_IDS:
		read_build_ids(header, section);
		break;
	case FEATURE_HOSTNAME:
		header->hostname = read_string(header->pool, &section);
		break;
	case FEATURE_OS_RELEASE:
		header->os_release = read_string(header->pool, &section);
		break;
	case FEATURE_PERF_VERSION:
		header->perf_version = read_string(header->pool, &section);
		break;
	case FEATURE_ARCH:
		header->arch = read_string(header->pool, &section);
		break;
	case FEATURE_CPU_COUNT:
		cursor_u32(&section); /* those that the machine could have */
		header->cpu_count = cursor_u32(&section);
		break;
	case FEATURE_CPU_MODEL:
		header->cpu_model = read_string(header->pool, &section);
		break;
	case FEATURE_COMMAND:
		read_command(header, section);
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(header, section);
		break;
	case FEATURE_STAT:
		header->is_stat = true;
		break;
	case FEATURE_FOLDER:
		header->is_folder_header = true;
		break;
	case FEATURE_COMPRESSED:
		header->is_compressed = true;
		break;
	case FEATURE_CLOCK:
		cursor_take(&section, 2, 4); /* version and clock */
		header->started_ns = (int64_t)cursor_u64(&section);
		break;
	default:
		break;
	}
}
