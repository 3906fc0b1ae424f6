/* Spends its time where a walk up the stack ends early. The argument chooses the reason. */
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

/* Touches one byte in every `step` of a buffer that no copy of the stack can hold. */
FUNCTION below_buffer(size_t step)
{
	volatile char buffer[STACK_SIZE];

	for (size_t i = 0; i < STACK_SIZE; i += step)
		buffer[i] = 1;
	spin();
	result += (unsigned)buffer[0];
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
		below_buffer(STACK_SIZE);
	else if (strcmp(reason, "deep") == 0)
		below_buffer(PAGE_SIZE);
	else if (strcmp(reason, "execve") == 0)
		in_execve(arguments[0]);
	return 0;
}
