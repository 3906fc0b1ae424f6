/*
 * Runs inside a JVM, and writes a jitdump of the code that it generates, with lines and inlined
 * methods. The JVM's own map has neither, and names only the code that is left at exit. Whatever
 * fails here costs names, and never stops the user's program.
 */
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "client/jvm_agent/jvmti.h"
#include "proto/jitdump_format.h"

/* The JVM tells of new code from a queue, when the code may be running already. */
#define QUEUE_DELAY_NS 50000000U

enum {
	LONGEST_NAME = 4096
};

struct method {
	jvm_method id;
	uint32_t number;
	char *name;
	int32_t line_count;
	struct jvmti_line *lines;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all that follows */
static FILE *dump;
static uint64_t announced, load_count;
static void *methods; /* a tree of tsearch() */
static uint32_t method_count;

static uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void put(const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, dump);
}

#define PUT(type, ...) put((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void begin_record(enum jitdump_record type, size_t body_size)
{
	uint64_t now = monotonic_ns();

	PUT(uint32_t, type, (uint32_t)(JITDUMP_RECORD_HEADER_SIZE + body_size));
	PUT(uint64_t, now > announced + QUEUE_DELAY_NS ? now - QUEUE_DELAY_NS : announced + 1);
}

/* Prints the type that a descriptor begins with as Java's source has it, and returns the rest. */
static const char *print_type(FILE *out, const char *descriptor)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const names[] = {"byte", "char",  "double", "float",	 "int",
					    "long", "short", "void",   "boolean"};
	size_t dimensions = strspn(descriptor, "[");
	const char *at = descriptor + dimensions, *letter = *at ? strchr(letters, *at) : NULL;

	if (letter)
		fputs(names[letter - letters], out);
	/* A hidden class has its address after a dot, where the JVM's own names have a slash. */
	while (!letter && *at && *++at && *at != ';')
		fputc(*at == '/' ? '.' : *at == '.' ? '/' : *at, out);
	while (dimensions--)
		fputs("[]", out);
	return at + (*at != '\0');
}

/* As in the JVM's map: `int java.lang.String.indexOf(int, int)`. */
static char *name_of(const char *class, const char *name, const char *descriptor)
{
	char text[LONGEST_NAME] = "";
	const char *result = strrchr(descriptor, ')');
	FILE *out = result ? fmemopen(text, sizeof(text) - 1, "w") : NULL;

	if (!out)
		return NULL;
	print_type(out, result + 1);
	fputc(' ', out);
	print_type(out, class);
	fprintf(out, ".%s(", name);
	for (const char *at = descriptor + 1; at < result;) {
		at = print_type(out, at);
		fputs(at < result ? ", " : "", out);
	}
	fputc(')', out);
	fclose(out);
	return strdup(text);
}

/* The line that starts last at or before the bytecode. The table is in no order. */
static uint32_t line_at(const struct method *method, int32_t bytecode)
{
	const struct jvmti_line *best = NULL;

	for (int32_t i = 0; i < method->line_count; i++)
		if (method->lines[i].first_bytecode <= (bytecode < 0 ? 0 : bytecode) &&
		    (!best || method->lines[i].first_bytecode > best->first_bytecode))
			best = &method->lines[i];
	return best ? (uint32_t)best->number : 0;
}

/* A class knows only the name of its source file, whose folders are those of its package. */
static void write_method(jvm_interface tool, const struct method *method, jvm_object class,
			 const char *signature)
{
	char *file = NULL, path[LONGEST_NAME] = "";
	const char *slash = strrchr(signature, '/');
	jvm_object loader = NULL;

	if (jvmti_source_file_name(tool, class, &file) == 0) {
		bool is_of_jdk = jvmti_class_loader(tool, class, &loader) == 0 && !loader;

		snprintf(path, sizeof(path), "%s%.*s%s", is_of_jdk ? JDK_SOURCE_PREFIX : "",
			 slash ? (int)(slash - signature) : 0, signature + 1, file);
		jvmti_deallocate(tool, file);
	}
	begin_record(JITDUMP_METHOD, sizeof(uint32_t) + strlen(method->name) + strlen(path) + 2);
	PUT(uint32_t, line_at(method, 0));
	put(method->name, strlen(method->name) + 1);
	put(path, strlen(path) + 1);
}

static int compare_methods(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct method *)left)->id,
		  b = (uintptr_t)((const struct method *)right)->id;

	return (a > b) - (a < b);
}

static struct method *describe_method(jvm_interface tool, jvm_method id)
{
	struct method *method = calloc(1, sizeof(*method));
	char *name = NULL, *descriptor = NULL, *signature = NULL;
	jvm_object class = NULL;

	if (method && jvmti_method_name(tool, id, &name, &descriptor) == 0 &&
	    jvmti_declaring_class(tool, id, &class) == 0 &&
	    jvmti_class_signature(tool, class, &signature) == 0)
		*method = (struct method){id, method_count,
					  .name = name_of(signature, name, descriptor)};
	if (method && method->name && tsearch(method, &methods, compare_methods)) {
		if (jvmti_line_table(tool, id, &method->line_count, &method->lines) != 0)
			method->line_count = 0;
		write_method(tool, method, class, signature);
		method_count++;
	} else {
		free(method ? method->name : NULL);
		free(method);
		method = NULL;
	}
	jvmti_deallocate(tool, name);
	jvmti_deallocate(tool, descriptor);
	jvmti_deallocate(tool, signature);
	return method;
}

/* Writes the method's record on first use. NULL if the JVM does not describe it. */
static const struct method *method_of(jvm_interface tool, jvm_method id)
{
	struct method *const *known = tfind(&(struct method){.id = id}, &methods, compare_methods);

	return known ? *known : describe_method(tool, id);
}

struct scope_list {
	struct jitdump_scope *scopes;
	uint32_t count;
	uint32_t *previous; /* by depth: the scope that the last stack had there */
};

/* Returns the stack's innermost scope. Stacks in a row mostly share their outer scopes. */
static uint32_t add_stack(jvm_interface tool, struct scope_list *list,
			  const struct jvmti_inline_stack *stack)
{
	uint32_t caller = JITDUMP_NO_SCOPE;

	for (int32_t depth = 0; depth < stack->depth; depth++) {
		int32_t level = stack->depth - 1 - depth;
		const struct method *method = method_of(tool, stack->methods[level]);

		if (!method)
			break;
		struct jitdump_scope scope = {method->number,
					      line_at(method, stack->bytecodes[level]), caller};

		if (!list->count ||
		    memcmp(&list->scopes[list->previous[depth]], &scope, sizeof(scope)) != 0) {
			list->previous[depth] = list->count;
			list->scopes[list->count++] = scope;
		}
		caller = list->previous[depth];
	}
	return caller;
}

static void write_scopes(jvm_interface tool, const struct method *method, const char *code,
			 const struct jvmti_compile_record *record)
{
	while (record && record->kind != JVMTI_INLINE_RECORD)
		record = record->next;
	size_t stacks = record ? (size_t)record->stack_count : 0, levels = 1;

	for (size_t i = 0; i < stacks; i++)
		levels += (size_t)record->stacks[i].depth;
	struct scope_list list = {calloc(levels, sizeof(*list.scopes)), 0,
				  calloc(levels, sizeof(*list.previous))};
	struct jitdump_range *ranges = calloc(stacks + 1, sizeof(*ranges));
	uint32_t count = 0;

	if (list.scopes && list.previous && ranges) {
		for (size_t i = 0; i < stacks; i++) {
			uint32_t scope = add_stack(tool, &list, &record->stacks[i]);

			count += !count || ranges[count - 1].scope != scope;
			ranges[count - 1] = (struct jitdump_range){
				(uint32_t)(record->stacks[i].end - code), scope};
		}
		begin_record(JITDUMP_SCOPES, 3 * sizeof(uint32_t) +
						     list.count * sizeof(*list.scopes) +
						     count * sizeof(*ranges));
		PUT(uint32_t, method->number, list.count, count);
		put(list.scopes, list.count * sizeof(*list.scopes));
		put(ranges, count * sizeof(*ranges));
	}
	free(list.scopes);
	free(list.previous);
	free(ranges);
}

/* The machine code is left out: perfq does not read it, and it can hold the program's data. */
static void write_load(const char *name, const void *code, int32_t size)
{
	begin_record(JITDUMP_LOAD, 2 * sizeof(uint32_t) + 4 * sizeof(uint64_t) + strlen(name) + 1);
	PUT(uint32_t, (uint32_t)getpid(), (uint32_t)gettid());
	PUT(uint64_t, (uintptr_t)code, (uintptr_t)code, (uint64_t)size, load_count);
	put(name, strlen(name) + 1);
	load_count++;
	fflush(dump);
}

static void on_compiled_method(jvm_interface tool, jvm_method id, int32_t size, const void *code,
			       int32_t map_length, const void *map,
			       const struct jvmti_compile_record *records)
{
	(void)map_length;
	(void)map;
	pthread_mutex_lock(&lock);

	const struct method *method = method_of(tool, id);

	if (method) {
		write_scopes(tool, method, code, records);
		write_load(method->name, code, size);
	}
	pthread_mutex_unlock(&lock);
}

static void on_dynamic_code(jvm_interface tool, const char *name, const void *code, int32_t size)
{
	(void)tool;
	pthread_mutex_lock(&lock);
	write_load(name, code, size);
	pthread_mutex_unlock(&lock);
}

/* Methods that were compiled while the JVM started are told only on request. */
static void on_vm_init(jvm_interface tool, jvm_interface jni, jvm_object thread)
{
	(void)jni;
	(void)thread;
	jvmti_generate_events(tool, JVMTI_COMPILED_METHOD_LOAD);
}

/* Mapping the file as code puts its path in the recording, which a `noexec` folder forbids. */
static bool open_dump(const char *folder)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/jit-%d.dump", folder, (int)getpid());
	unlink(path);

	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return false;
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED)
		dump = fdopen(fd, "w");
	if (!dump) {
		close(fd);
		unlink(path);
		return false;
	}
	announced = monotonic_ns();
	/* The version, then no machine, since there is no machine code. */
	PUT(uint32_t, JITDUMP_MAGIC, 1, JITDUMP_HEADER_SIZE, 0, 0, (uint32_t)getpid());
	PUT(uint64_t, announced, 0);
	return true;
}

int32_t Agent_OnLoad(jvm_interface vm, const char *options, void *reserved)
{
	static const struct jvmti_capabilities capabilities = {
		.can_get_source_file_name = 1,
		.can_get_line_numbers = 1,
		.can_generate_compiled_method_load_events = 1};
	static const struct jvmti_callbacks callbacks = {.vm_init = on_vm_init,
							 .compiled_method_load = on_compiled_method,
							 .dynamic_code_generated = on_dynamic_code};
	jvm_interface tool = NULL;

	(void)options;
	(void)reserved;
	if (dump || jvm_get_env(vm, &tool, JVMTI_VERSION_1_0) != 0 ||
	    jvmti_add_capabilities(tool, &capabilities) != 0 ||
	    !(open_dump("/tmp") || open_dump(".")))
		return 0;
	jvmti_set_callbacks(tool, &callbacks);
	jvmti_enable_event(tool, JVMTI_VM_INIT);
	jvmti_enable_event(tool, JVMTI_COMPILED_METHOD_LOAD);
	jvmti_enable_event(tool, JVMTI_DYNAMIC_CODE_GENERATED);
	return 0;
}
