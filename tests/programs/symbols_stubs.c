/* A library for any machine, with one call of each kind that goes through a stub. Never run. */
int first(int);
int second(int);
int pointed_at(int);
int call_all(int x);

int (*volatile pointer)(int);

static int plain(int x)
{
	return x + 1;
}

/* If the choice were always the same, clang 19 would make it itself and need no stub. */
static __attribute__((used)) int (*choose(void))(int)
{
	return pointer ? pointer : plain;
}

#if defined(__x86_64__) || defined(__aarch64__)
__attribute__((visibility("hidden"), ifunc("choose"))) int chosen(int);
#else
#define chosen plain
#endif

int call_all(int x)
{
	pointer = pointed_at;
	return first(x) + second(x) + pointed_at(x) + chosen(x);
}
