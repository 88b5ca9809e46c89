/* Enters the kernel at a known pace, or as fast as it can. It and a partner process share one CPU.
 *
 *   paced CALLS TRIPS FAULTS ACTIVE   In each of the first ACTIVE milliseconds of every 100, it makes so many null
 *                                     system calls, round trips to the partner and page faults.
 *   flat CALLS TRIPS FAULTS FILE      It repeats that without a pause. FILE is an array with a 32-bit count of the
 *                                     repeats in each 100 microseconds since the time that it prints.
 *
 * It first prints the partner's process id and the monotonic time in nanoseconds. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int calls, trips, faults, there[2], back[2];
static long page;
static char *memory;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* It makes `calls + 4 * trips` system calls with the partner, and one more if there are faults. */
static void enter(void) {
    char byte = 0;
    for (int i = 0; i < calls; i++)
        syscall(SYS_getppid);
    for (int i = 0; i < trips; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            exit(1);
    for (int i = 0; i < faults; i++)
        memory[i * page] = 1;
    if (faults)
        madvise(memory, faults * page, MADV_DONTNEED);
}

int main(int argc, char **argv) {
    if (argc != 6 || pipe(there) || pipe(back))
        return 2;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    calls = atoi(argv[2]), trips = atoi(argv[3]), faults = atoi(argv[4]), page = sysconf(_SC_PAGESIZE);
    memory = mmap(NULL, (faults + 1) * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, (faults + 1) * page, MADV_NOHUGEPAGE);
    pid_t partner = fork();
    if (partner == 0) {
        close(there[1]);
        for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
            ;
        return 0;
    }
    long long started = now();
    printf("%d %lld\n", partner, started);
    fflush(stdout);

    if (strcmp(argv[1], "flat") == 0) {
        int file = open(argv[5], O_RDWR);
        long long bytes = lseek(file, 0, SEEK_END), slot;
        uint32_t *repeats = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
        for (; (slot = (now() - started) / 100000) < bytes / 4; enter())
            repeats[slot]++;
        return 0;
    }
    for (long long millisecond = 0;; millisecond++) {
        if (millisecond % 100 >= atoi(argv[5]))
            continue;
        long long due = started + millisecond * 1000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        enter();
    }
}
