/*
 * The layout of a jitdump, which the agent for the JVM writes and the daemon reads. Integers are in
 * the writer's byte order. Each record begins with a u32 type, its u32 size and a u64 time.
 */
#pragma once

#include <stdint.h>

#define JITDUMP_MAGIC 0x4A695444U
/* The path of a source file of Java's own library begins with this. */
#define JDK_SOURCE_PREFIX "jrt:/"

enum {
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_RECORD_HEADER_SIZE = 16,
};

enum jitdump_record {
	JITDUMP_LOAD,
	JITDUMP_MOVE,
	JITDUMP_LINES,
	/*
	 * The standard records cannot say what was inlined, so these two are perfq's own.
	 *
	 * A method has its u32 first line, and then its name and the path of its source file, each
	 * ended by NUL. Methods are numbered from 0 in the order of the file.
	 */
	JITDUMP_METHOD = 0x70710001,
	/*
	 * This one comes before the load that it describes. It has three u32: the method, and the
	 * numbers of scopes and of ranges. The scopes follow, and then the ranges.
	 */
	JITDUMP_SCOPES,
};

#define JITDUMP_NO_SCOPE UINT32_MAX

/* A line of a method. `caller` is the earlier scope that it was inlined into, or none. */
struct jitdump_scope {
	uint32_t method, line, caller;
};

/* The code from the end of the previous range up to the offset `end`. */
struct jitdump_range {
	uint32_t end, scope;
};
