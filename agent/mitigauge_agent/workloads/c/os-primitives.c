/* Times common requests to the kernel. An operation includes its undoing: deletion, exit or unmapping. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* How many exist at once. Fixed, so that a slower setting does not get a smaller folder or a shorter run queue. */
enum { FILES = 1000, TASKS = 100, PAGES = 256 };
enum { MAPPING_BYTES = 64 * 1024 };

static char file_names[FILES][8];

static void set_up_files(void) {
    if (chdir("os-primitives-files") != 0)
        fail("os-primitives-files");
    for (int i = 0; i < FILES; i++)
        snprintf(file_names[i], sizeof file_names[i], "%04d", i);
}

static void repeat_create_file(long long operations) {
    static const char content[32];
    for (; operations > 0; operations -= FILES) {
        for (int i = 0; i < FILES; i++) {
            int file = open(file_names[i], O_WRONLY | O_CREAT | O_EXCL, 0600);
            if (file < 0 || write(file, content, sizeof content) != sizeof content || close(file) != 0)
                fail("creating a file");
        }
        for (int i = 0; i < FILES; i++)
            if (unlink(file_names[i]) != 0)
                fail("deleting a file");
    }
}

static void *do_nothing(void *nothing) { return nothing; }

static void repeat_create_thread(long long operations) {
    pthread_t threads[TASKS];
    pthread_attr_t attributes;
    /* By default the size follows `ulimit -s`, and decides how many stacks the C library keeps for reuse. */
    if ((errno = pthread_attr_init(&attributes)) || (errno = pthread_attr_setstacksize(&attributes, 8 << 20)))
        fail("setting a thread's stack size");
    for (; operations > 0; operations -= TASKS) {
        for (int i = 0; i < TASKS; i++)
            if ((errno = pthread_create(&threads[i], &attributes, do_nothing, NULL)))
                fail("creating a thread");
        for (int i = 0; i < TASKS; i++)
            if ((errno = pthread_join(threads[i], NULL)))
                fail("joining a thread");
    }
    pthread_attr_destroy(&attributes);
}

static pid_t fork_or_fail(void) {
    pid_t child = fork();
    if (child < 0)
        fail("creating a process");
    return child;
}

static void await_child(void) {
    int status;
    if (wait(&status) < 0)
        fail("waiting for a process");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) {
        fprintf(stderr, "a child process failed, with wait status %d\n", status);
        exit(1);
    }
}

static void repeat_fork(long long operations, char *const command[]) {
    for (; operations > 0; operations -= TASKS) {
        for (int i = 0; i < TASKS; i++)
            if (fork_or_fail() == 0)
                _exit(command && execv(command[0], command) != 0 ? 127 : 0);
        for (int i = 0; i < TASKS; i++)
            await_child();
    }
}

static void repeat_create_process(long long operations) { repeat_fork(operations, NULL); }

/* Launches this very program, since what `true` is and loads differs between systems. */
static void repeat_launch_program(long long operations) {
    repeat_fork(operations, (char *const[]){own_path, "--exit", NULL});
}

static void set_up_partner(void) { start_partner(NULL); }

static void repeat_context_switch(long long operations) {
    for (; operations > 0; operations -= 2)
        ask_partner();
}

static char *map(size_t bytes) {
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (start == MAP_FAILED)
        fail("mmap");
    return start;
}

static void unmap(char *start, size_t bytes) {
    if (munmap(start, bytes) != 0)
        fail("munmap");
}

static void repeat_page_fault(long long operations) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (; operations > 0; operations -= PAGES) {
        char *start = map(PAGES * page);
#ifdef MADV_NOHUGEPAGE
        /* With huge pages, one fault might serve many pages. The call fails only on a kernel that has none. */
        madvise(start, PAGES * page, MADV_NOHUGEPAGE);
#endif
        for (int i = 0; i < PAGES; i++)
            ((volatile char *)start)[i * page] = 1;
        unmap(start, PAGES * page);
    }
}

static void repeat_mmap(long long operations) {
    while (operations--)
        unmap(map(MAPPING_BYTES), MAPPING_BYTES);
}

const struct benchmark_case cases[] = {
    {"create-file", repeat_create_file, WALL_TIME, FILES, set_up_files},
    {"create-thread", repeat_create_thread, WALL_TIME, TASKS},
    {"create-process", repeat_create_process, WALL_TIME, TASKS},
    {"launch-program", repeat_launch_program, WALL_TIME, TASKS},
    {"context-switch", repeat_context_switch, WALL_TIME, 2, set_up_partner},
    {"page-fault", repeat_page_fault, CPU_TIME, PAGES},
    {"mmap", repeat_mmap, CPU_TIME},
    {0},
};
