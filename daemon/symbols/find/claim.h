/*
 * A claim is what one recording says of one binary: its path, build-id and inode. Resolving it
 * finds the code that really ran, or says why it cannot; the result is a binding. The claim keeps
 * hold of what it found.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/symbol_list.h"

enum code_kind {
	CODE_NONE, /* nothing to look for: an unmapped address, BPF code, a guest */
	CODE_FILE,
	CODE_VDSO,
	CODE_KERNEL,
	CODE_MODULE,
	CODE_JIT,
	CODE_DESCRIBED, /* nothing to look for: an imported profile has the names */
};

/* As perf names the vdso of a 32-bit process in its list of build-ids. */
#define VDSO_32_PATH "[vdso32]"

/* Where and when a recording was made. Any text can be NULL. */
struct recording_site {
	const char *hostname, *os_release, *arch;
	struct build_id kernel_build_id;
	int64_t started_ns; /* wall clock of the first sample, if the file tells; else 0 */
	/* The recording's mtime: no earlier than its end, but a copy resets it. */
	int64_t modified_ns;
	/* As recorded (time since boot), or 0. It dates a recording that has been copied. */
	uint64_t last_sample_time;
	const char
		*identity;   /* tells the recording from others, and is the same for a copy of it */
	uint64_t times_hash; /* does the same for a jitdump, which is needed before there is an
				index */
	const char *kallsyms; /* where `perf record --kcore` would have saved it */
	/* From the notes of a sealed recording, or empty. They must outlast every claim. */
	struct text kept_kallsyms, kept_vdso, kept_runtime_files;
};

struct code_description {
	enum code_kind kind;
	/* As recorded; for a JIT its jitdump or /tmp/perf-PID.map; a path or [name] for a module.
	 */
	const char *path;
	struct build_id build_id;
	/* From MMAP2. The inode is 0 if unknown. */
	uint32_t device_major, device_minor;
	uint64_t inode, inode_generation;
	/* The first process that mapped it, and one that was sampled in it. Either can be 0. */
	uint32_t pid, sampled_pid;
	/* For the kernel, a symbol (often _text) and where it was; for a module, where it began. */
	const char *anchor_symbol;
	uint64_t anchor_address;  /* 0 if hidden */
	bool process_exited;	  /* for a JIT map: the recording saw its process end */
	bool is_injected;	  /* a file that `perf inject --jit` made, after the last sample */
	struct binary *described; /* for CODE_DESCRIBED */
};

/* Absolute paths, or NULL. */
struct symbol_options {
	const char *symfs, *buildid_dir, *kallsyms, *vmlinux;
};

enum verification {
	BINARY_VERIFIED, /* also CODE_NONE, which has no binary and needs no warning */
	BINARY_UNVERIFIED,
	BINARY_STALE,
	BINARY_MISSING,
};

struct binding {
	struct binary *binary; /* NULL if stale or missing */
	enum verification verification;
	const char *reason; /* unless verified: what is wrong and how to mend it, naming the path */
	bool admits_loss;   /* the reason says that a part of the binary can no longer be read */
	uint64_t shift;	    /* private to binding_address() */
	bool is_known_by_recording; /* by its inode there, and not by a recorded build-id */
};

struct claim;

/* Copies its arguments, and looks at no file yet. The claim goes with `pool`. */
struct claim *claim_create(struct pool *pool, const struct code_description *code,
			   const struct recording_site *site, const struct symbol_options *options);
/*
 * The best binding so far. Each query calls it: it costs nothing once the binary and its debug
 * information are found, and otherwise a few stat calls that notice a file that has turned up. It
 * returns the same pointer until it has something better; every binding lives as long as the claim.
 * It makes the binary safe from a rebuild, but reads no symbol table. Any thread.
 */
const struct binding *claim_resolve(struct claim *claim);
/* The build-ids of files that would improve a binding. Those of size 0 are not needed. */
struct lacking_files {
	struct build_id code, debug;
};

struct lacking_files binding_lacks(const struct code_description *code,
				   const struct binding *binding);
/* Adds the binding's files to the store, but for those of the system's packages unless asked. */
void claim_store(struct pool *pool, const struct claim *claim, const struct binding *binding,
		 bool with_system_files);
/* Fails with `file-changed` if reads of the binary may have come back short since it was bound. */
struct error *binding_check(const struct binding *binding);

/*
 * Turns a frame's offset into the binary's address; false if it lies outside the binary. The offset
 * is a file offset for CODE_FILE and CODE_VDSO, and the run-time address for the other kinds.
 */
bool binding_address(const struct binding *binding, uint64_t offset, uint64_t *address);
