/* The numbers of the perf.data format. They are spelled out, as system headers lag behind it. */
#pragma once

#include "base/cursor.h"

enum {
	FILE_HEADER_SIZE = 104,
	PIPE_HEADER_SIZE = 16,
	RECORD_HEADER_SIZE = 8
};

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_UNTHROTTLE = 6,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_DEFERRED_CALLCHAIN = 22,
	/* From here on, perf wrote the record and not the kernel. */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_STAT = 76,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPES_END = 256,
	RECORD_SIMPLEPERF = 32768,
};

enum {
	MISC_MODE_MASK = 7,
	MISC_MODE_KERNEL = 1,
	MISC_MODE_USER = 2,
	MISC_FORK_OF_RUNNING_TASK = 1 << 13,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_DROPPED_BY_FILTER = 1 << 15,
};

enum {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
	SAMPLE_KNOWN = (1 << 25) - 1,
};

enum {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
	READ_KNOWN = (1 << 5) - 1,
};

enum {
	BRANCH_ANY = 1 << 3,
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	BRANCH_KNOWN = (1 << 20) - 1,
	BRANCH_ENTRY_SIZE = 24,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_PERF_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_MODEL = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_BRANCH_STACKS = 15,
	FEATURE_TRACE_INDEX = 18,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_FOLDER = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK = 29,
	FEATURE_BITS = 256,
};

/* Words of a callchain that are no addresses. */
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)
#define CHAIN_HYPERVISOR ((uint64_t)-32)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640)

/* `perf record --off-cpu` ends with sums of waits, whose times count up from here. */
#define FIRST_MADE_UP_TIME UINT64_C(0xffffffff00000000)

/* Whether the writer put the first member of a bit field in the highest bit. */
static inline bool format_is_big_endian(bool swapped)
{
	return swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* The member of a 64-bit bit field that is declared after `first` bits. */
static inline uint64_t format_bits(uint64_t word, unsigned first, unsigned width, bool swapped)
{
	unsigned shift = format_is_big_endian(swapped) ? 64 - first - width : first;

	return word >> shift & ((UINT64_C(1) << width) - 1);
}
