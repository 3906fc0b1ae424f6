/* Spends its time where a walk up the stack ends early. The argument chooses the reason. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static void

enum {
	STACK_SIZE = 1 << 18,
	PAGE_SIZE = 4096
};

static char other_stack[STACK_SIZE];
static volatile unsigned result;

FUNCTION spin(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		for (unsigned i = 0; i < 100000; i++)
			result += i;
}

FUNCTION on_signal(int number)
{
	spin();
	result += (unsigned)number;
}

FUNCTION in_handler(void)
{
	sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = STACK_SIZE}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR1);
}

FUNCTION fiber(void)
{
	spin();
	result++;
}

FUNCTION in_fiber(void)
{
	ucontext_t home, away;

	getcontext(&away);
	away.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = STACK_SIZE};
	away.uc_link = &home;
	makecontext(&away, fiber, 0);
	swapcontext(&home, &away);
}

/* No copy of the stack can hold this buffer. */
FUNCTION below_large_buffer(void)
{
	volatile char buffer[STACK_SIZE];

	for (size_t i = 0; i < STACK_SIZE; i += PAGE_SIZE)
		buffer[i] = 1;
	spin();
	result += (unsigned)buffer[0];
}

/* The buffer fits in a copy of the stack, but most of its pages are never touched. */
FUNCTION below_unused_buffer(void)
{
	volatile char buffer[8 * PAGE_SIZE];

	buffer[0] = 1;
	spin();
	result += (unsigned)buffer[0];
}

static void *thread(void *unused)
{
	below_unused_buffer();
	result++;
	return unused;
}

FUNCTION in_thread(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread, NULL) == 0)
		pthread_join(id, NULL);
}

FUNCTION in_execve(char *program)
{
	for (int i = 0; i < 100; i++) {
		if (fork() == 0)
			_exit(execl(program, program, "nothing", NULL));
		wait(NULL);
	}
}

int main(int count, char **arguments)
{
	const char *reason = count > 1 ? arguments[1] : "";

	if (strcmp(reason, "handler") == 0)
		in_handler();
	else if (strcmp(reason, "fiber") == 0)
		in_fiber();
	else if (strcmp(reason, "untouched") == 0)
		below_unused_buffer();
	else if (strcmp(reason, "untouched-in-thread") == 0)
		in_thread();
	else if (strcmp(reason, "deep") == 0)
		below_large_buffer();
	else if (strcmp(reason, "execve") == 0)
		in_execve(arguments[0]);
	return 0;
}
