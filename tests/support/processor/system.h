/* What a program has of system.v. */
#include <stdint.h>

#define CYCLE (*(volatile uint32_t *)0x10000000)
#define BASE(core) (0x40000000u + ((core) << 24))

static inline void print(int32_t word)
{
    *(volatile int32_t *)0x10000000 = word;
}

/* A call that fails ends the program, with its error and its line as the last words. */
#define MUST(call) do { int failure = (call); if (failure) print(failure), print(__LINE__), __builtin_trap(); } while (0)
