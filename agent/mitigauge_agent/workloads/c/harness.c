/* Times one case of the file that is appended to this one. Usage: PROGRAM CASE SAMPLES MILLISECONDS, or --exit.
 * With a fourth argument, it prints that as a prompt before each sample, and waits for a line. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum timer {
    /* This thread's user and system time. For a case that never blocks, that is wall time less what others took. */
    CPU_TIME,
    /* For a case that blocks, or leaves work to another thread or process. */
    WALL_TIME,
};

struct benchmark_case {
    const char *name;
    void (*repeat)(long long operations);
    enum timer timer;
    /* If not 0, `operations` is always a multiple of it. */
    int batch;
    /* If there is one, it runs once and is not timed. */
    void (*set_up)(void);
};

extern const struct benchmark_case cases[];
char *own_path;

void fail(const char *what) {
    perror(what);
    exit(1);
}

static long long nanoseconds(enum timer timer) {
    struct timespec now;
    if (clock_gettime(timer == WALL_TIME ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &now) != 0)
        fail("clock_gettime");
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long time_case(const struct benchmark_case *chosen, long long operations) {
    long long started = nanoseconds(chosen->timer);
    chosen->repeat(operations);
    return nanoseconds(chosen->timer) - started;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--exit") == 0)
        return 0;
    own_path = argv[0];

    const struct benchmark_case *chosen = cases;
    while (argc >= 4 && chosen->name && strcmp(chosen->name, argv[1]) != 0)
        chosen++;
    if (argc < 4 || !chosen->name) {
        fprintf(stderr, "usage: %s CASE SAMPLES MILLISECONDS [PROMPT]\n", argv[0]);
        return 2;
    }
    if (chosen->set_up)
        chosen->set_up();

    /* Finding how many operations fill a sample is also the warm-up. */
    double wanted = atof(argv[3]) * 1e6;
    long long batch = chosen->batch ? chosen->batch : 1, operations = chosen->batch ? batch : 64, taken;
    while ((taken = time_case(chosen, operations)) < wanted / 2)
        operations *= 2;
    operations = ((long long)(operations * wanted / taken) / batch + 1) * batch;

    for (int left = atoi(argv[2]); left > 0; left--) {
        if (argc > 4 && (puts(argv[4]) == EOF || fflush(stdout) == EOF || getchar() == EOF))
            fail("waiting for a turn");
        printf("sample %s %lld %lld\n", chosen->name, operations, time_case(chosen, operations));
    }
    return 0;
}
