/*
 * Notes are named values that perfq adds to a recording, after all that perf reads. Each is its
 * value, its key, and a trailer, so a reader finds them from the end of the file. Of two notes with
 * one key, the later counts.
 */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* The largest resident size of any one of the command's processes, in bytes. */
#define NOTE_PEAK_MEMORY "peak-memory"
/*
 * "BYTES NAME" on a line for each of the largest processes, the largest first. These peaks were
 * read from time to time, and so can be too low.
 */
#define NOTE_PROCESS_PEAKS "process-peaks"
#define MOST_PROCESS_PEAKS 8
/* As a shell gives it: 128 plus the signal's number, if one ended the command. */
#define NOTE_EXIT_STATUS "exit-status"
/* How often `compare` may judge its runs, so that a later query is as strict as it was. */
#define NOTE_LOOKS "looks"
/* The lines of /proc/kallsyms that name the recording's kernel frames. */
#define NOTE_KALLSYMS "kallsyms"
/* The ELF file of the vdso. */
#define NOTE_VDSO "vdso"
/* The JIT maps and jitdumps of its processes, as daemon/symbols/jit/jit_archive.h has them. */
#define NOTE_RUNTIME_FILES "runtime-files"
/* The folder in which `compare` built the code, and the user's folder that it is a version of. */
#define NOTE_TREE "tree"
#define NOTE_REPOSITORY "repository"
/* The commit that the tree held. There is none for a working tree. */
#define NOTE_COMMIT "commit"
/* The files and folders that the build made in the tree, one on each line. */
#define NOTE_GENERATED "generated"
/* A text that all recordings of one comparison of revisions share. */
#define NOTE_COMPARISON "comparison"
/* On the new side, what experiments showed, as JSON. docs/explain.md has its members. */
#define NOTE_PROOF "proof"

#define NOTE_MAGIC "PERFQNT1"

/* The sizes are little-endian. */
struct note_trailer {
	uint32_t value_size, key_size;
	char magic[sizeof(NOTE_MAGIC) - 1];
};

static inline struct note_trailer note_trailer_for(const char *key, size_t value_size)
{
	struct note_trailer trailer = {.value_size = htole32((uint32_t)value_size),
				       .key_size = htole32((uint32_t)strlen(key))};

	memcpy(trailer.magic, NOTE_MAGIC, sizeof(trailer.magic));
	return trailer;
}
