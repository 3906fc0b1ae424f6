#include "perfdata/switch.h"

#include "perfdata/change.h"

static bool decode_task(struct record *record, struct task_switch *out)
{
	out->kind = record->type == RECORD_FORK ? SWITCH_FORK : SWITCH_EXIT;
	out->pid = cursor_u32(&record->body);
	cursor_u32(&record->body); /* the parent's pid */
	out->tid = cursor_u32(&record->body);
	out->parent_tid = cursor_u32(&record->body);
	return !record->body.overrun;
}

bool switch_decode(const struct header *header, struct record record, struct task_switch *out)
{
	struct trailer trailer = change_take_trailer(header, &record.body);

	*out = (struct task_switch){trailer.time, trailer.pid, trailer.tid, trailer.cpu,
				    .kind = SWITCH_IN};
	switch (record.type) {
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (record.misc & MISC_SWITCH_OUT)
			out->kind = record.misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
									: SWITCH_BLOCKED;
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		return decode_task(&record, out);
	case RECORD_COMM:
		out->kind = SWITCH_SEEN_RUNNING;
		return record.misc & MISC_COMM_EXEC;
	default:
		return false;
	}
}
