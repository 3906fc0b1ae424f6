#include "profile/seal/runtime_files.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <unistd.h>

#include "proto/notes.h"
#include "symbols/binary_source.h"
#include "symbols/jit/jit_archive.h"

/* NULL unless the dso is a runtime's, and the file is known to be of this run. */
static struct symbol_list *file_of(const struct profile *profile, struct claims *claims,
				   uint32_t dso)
{
	if (profile_dso(profile, dso)->code.kind != CODE_JIT)
		return NULL;
	const struct binding *binding = claims_resolve(claims, dso);

	return binding->binary && binding->verification == BINARY_VERIFIED
		       ? binary_source(binding->binary)->list
		       : NULL;
}

void runtime_files_keep(struct pool *pool, const struct profile *profile, struct claims *claims,
			struct file_writer *writer)
{
	struct buffer archive = {.pool = pool};
	struct interner paths = interner_in(pool);

	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		struct symbol_list *list = file_of(profile, claims, dso);
		const char *path = profile_dso(profile, dso)->code.path;
		size_t known = paths.keys.count;

		if (list && interner_add_text(&paths, path) == known)
			jit_archive_add(&archive, path, list->stamp.identity.mtime_ns,
					symbol_list_text(list));
	}
	if (archive.count)
		writer_add_note(writer, NOTE_RUNTIME_FILES, archive.items, archive.count);
}

/* Beside its dump, node starts a log for each of its threads that runs JavaScript. */
static void remove_v8_logs(struct pool *pool, const char *dump, uint32_t pid)
{
	struct buffer pattern = {.pool = pool};
	glob_t logs;

	for (const char *at = dump; at < base_name(dump); at++)
		buffer_printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
	buffer_printf(&pattern, "isolate-0x*-%u-v8.log", pid);
	if (glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &logs) != 0)
		return;
	for (size_t i = 0; i < logs.gl_pathc; i++)
		unlink(logs.gl_pathv[i]);
	globfree(&logs);
}

void runtime_files_remove(struct pool *pool, const struct profile *profile, struct claims *claims)
{
	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		const struct code_description *code = &profile_dso(profile, dso)->code;

		/* A process that still runs goes on writing its file. */
		if (!file_of(profile, claims, dso) || kill((pid_t)code->pid, 0) == 0 ||
		    errno != ESRCH)
			continue;
		unlink(code->path);
		if (ends_with(code->path, ".dump"))
			remove_v8_logs(pool, code->path, code->pid);
	}
}
