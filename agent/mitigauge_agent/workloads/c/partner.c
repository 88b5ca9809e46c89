/* A second process on the same CPU, which answers each byte that it is sent. */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __FreeBSD__
#include <sys/param.h>
#include <sys/cpuset.h>
#endif

/* On two CPUs each side would wake an idle one and switch to nothing, at a cost that depends on SMT. */
static void pin_to_first_cpu(void) {
#if defined(__linux__)
    enum { MOST_CPUS = 8192 };
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    int first = 0;
    if (sched_getaffinity(0, sizeof cpus, cpus) != 0)
        fail("finding a CPU");
    while (!CPU_ISSET_S(first, sizeof cpus, cpus))
        first++;
    CPU_ZERO_S(sizeof cpus, cpus);
    CPU_SET_S(first, sizeof cpus, cpus);
    if (sched_setaffinity(0, sizeof cpus, cpus) != 0)
        fail("pinning to a CPU");
#elif defined(__FreeBSD__)
    cpuset_t cpus;
    int first = 0;
    if (cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof cpus, &cpus) != 0)
        fail("finding a CPU");
    while (!CPU_ISSET(first, &cpus))
        first++;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    if (cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof cpus, &cpus) != 0)
        fail("pinning to a CPU");
#endif
}

static int to_partner[2], from_partner[2];

static void end_partner(void) {
    close(to_partner[1]);
    wait(NULL);
}

/* The partner is a process, not a thread: IBPB is issued, and page tables are changed, only between address spaces. */
static void start_partner(void (*before_answering)(void)) {
    pin_to_first_cpu();
    if (pipe(to_partner) != 0 || pipe(from_partner) != 0)
        fail("pipe");
    pid_t partner = fork();
    if (partner < 0)
        fail("creating a process");
    if (partner == 0) {
        char byte;
        close(to_partner[1]);
        while (read(to_partner[0], &byte, 1) == 1) {
            if (before_answering)
                before_answering();
            if (write(from_partner[1], &byte, 1) != 1)
                break;
        }
        _exit(0);
    }
    /* The other pipe's reading end stays open, so that a dead partner is an end of file and not a SIGPIPE. */
    close(from_partner[1]);
    atexit(end_partner);
}

/* This makes two context switches. */
static inline void ask_partner(void) {
    char byte = 0;
    if (write(to_partner[1], &byte, 1) != 1 || read(from_partner[0], &byte, 1) != 1) {
        fprintf(stderr, "the other process of the context switch has ended\n");
        exit(1);
    }
}
