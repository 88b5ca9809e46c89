/* Computes one edit distance PASSES times, and prints how much work that was and how long it took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LENGTH = 1000 };

int distance(const char *one, const char *other, int length, int *row, long *cells);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(void) {
    static char one[LENGTH], other[LENGTH];
    static int row[LENGTH + 1];
    for (int i = 0; i < LENGTH; i++) {
        one[i] = "ACGT"[rand() % 4];
        other[i] = "ACGT"[rand() % 4];
    }
    long cells = 0;
    int found = 0;
    double started = now();
    for (int pass = 0; pass < PASSES; pass++) found = distance(one, other, LENGTH, row, &cells);
    printf("Filled %ld cells in %.6f s. The distance is %d.\n", cells, now() - started, found);
    return 0;
}
