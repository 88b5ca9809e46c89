/* Times calls through a pointer. The CPU can predict their target, unless a retpoline prevents that. */
typedef unsigned long (*target)(unsigned long);

/* Aligned, so that thunks elsewhere in the binary do not shift these across a cache line. */
#define ALIGNED __attribute__((aligned(64), noinline))

ALIGNED static unsigned long add_one(unsigned long value) { return value + 1; }
ALIGNED static unsigned long add_two(unsigned long value) { return value + 2; }
ALIGNED static unsigned long add_three(unsigned long value) { return value + 3; }
ALIGNED static unsigned long add_four(unsigned long value) { return value + 4; }

/* Volatile, or the compiler would make the calls direct. */
static target volatile targets[] = {add_one, add_two, add_three, add_four};
static volatile unsigned long total;

ALIGNED static void repeat_one_target(long long operations) {
    unsigned long value = 0;
    while (operations--)
        value = targets[0](value);
    total = value;
}

ALIGNED static void repeat_four_targets(long long operations) {
    unsigned long value = 0;
    while (operations--)
        value = targets[operations & 3](value);
    total = value;
}

const struct benchmark_case cases[] = {
    {"one-target", repeat_one_target},
    {"four-targets", repeat_four_targets},
    {0},
};
