/*
 * The part of the JVM Tool Interface that the agent uses. Its specification fixes the position of
 * every function and event, so perfq builds without a JDK. Each function returns 0 on success.
 */
#pragma once

#include <stdint.h>

typedef struct jvm_method *jvm_method;
typedef struct jvm_object *jvm_object;
/* Each of these points to a pointer to a table of functions. */
typedef void (*const *const *jvm_interface)(void);

enum {
	JVMTI_VERSION_1_0 = 0x30010000,
	JVMTI_ENABLE = 1,
	JVMTI_INLINE_RECORD = 2,
};

enum jvmti_event {
	JVMTI_VM_INIT = 50,
	JVMTI_COMPILED_METHOD_LOAD = 68,
	JVMTI_DYNAMIC_CODE_GENERATED = 70,
};

struct jvmti_capabilities {
	unsigned : 11;
	unsigned can_get_source_file_name : 1;
	unsigned can_get_line_numbers : 1;
	unsigned : 14;
	unsigned can_generate_compiled_method_load_events : 1;
	unsigned others[3];
};

struct jvmti_line {
	int64_t first_bytecode;
	int32_t number;
};

/* The methods, innermost first, that the code before `end` belongs to. */
struct jvmti_inline_stack {
	const char *end;
	int32_t depth;
	const jvm_method *methods;
	const int32_t *bytecodes;
};

/* One of a list. Only the kind JVMTI_INLINE_RECORD has the last two members. */
struct jvmti_compile_record {
	int32_t kind, major_version, minor_version;
	const struct jvmti_compile_record *next;
	int32_t stack_count;
	const struct jvmti_inline_stack *stacks;
};

struct jvmti_callbacks {
	void (*vm_init)(jvm_interface tool, jvm_interface jni, jvm_object thread);
	void (*events_51_to_67[17])(void);
	void (*compiled_method_load)(jvm_interface tool, jvm_method method, int32_t size,
				     const void *code, int32_t map_length, const void *map,
				     const struct jvmti_compile_record *records);
	void (*compiled_method_unload)(void);
	void (*dynamic_code_generated)(jvm_interface tool, const char *name, const void *code,
				       int32_t size);
};

/* Calls the function at a position, which counts from 1. `types` is its list of parameters. */
#define JVM_CALL(interface, position, types, ...) \
	((int32_t(*) types)(*(interface))[(position)-1])(interface, __VA_ARGS__)

#define jvm_get_env(vm, out, version) \
	JVM_CALL(vm, 7, (jvm_interface, jvm_interface *, int32_t), out, version)
#define jvmti_enable_event(tool, event) \
	JVM_CALL(tool, 2, (jvm_interface, int, int, jvm_object, ...), JVMTI_ENABLE, event, NULL)
#define jvmti_deallocate(tool, memory) JVM_CALL(tool, 47, (jvm_interface, void *), memory)
#define jvmti_class_signature(tool, class, out) \
	JVM_CALL(tool, 48, (jvm_interface, jvm_object, char **, char **), class, out, NULL)
#define jvmti_source_file_name(tool, class, out) \
	JVM_CALL(tool, 50, (jvm_interface, jvm_object, char **), class, out)
#define jvmti_class_loader(tool, class, out) \
	JVM_CALL(tool, 57, (jvm_interface, jvm_object, jvm_object *), class, out)
#define jvmti_method_name(tool, method, name, descriptor)                                        \
	JVM_CALL(tool, 64, (jvm_interface, jvm_method, char **, char **, char **), method, name, \
		 descriptor, NULL)
#define jvmti_declaring_class(tool, method, out) \
	JVM_CALL(tool, 65, (jvm_interface, jvm_method, jvm_object *), method, out)
#define jvmti_line_table(tool, method, count, out)                                               \
	JVM_CALL(tool, 70, (jvm_interface, jvm_method, int32_t *, struct jvmti_line **), method, \
		 count, out)
#define jvmti_set_callbacks(tool, callbacks)                                                     \
	JVM_CALL(tool, 122, (jvm_interface, const struct jvmti_callbacks *, int32_t), callbacks, \
		 (int32_t)sizeof(*(callbacks)))
#define jvmti_generate_events(tool, event) JVM_CALL(tool, 123, (jvm_interface, int), event)
#define jvmti_add_capabilities(tool, capabilities) \
	JVM_CALL(tool, 142, (jvm_interface, const struct jvmti_capabilities *), capabilities)

/* The JVM calls this when it loads the agent. */
int32_t Agent_OnLoad(jvm_interface vm, const char *options, void *reserved);
