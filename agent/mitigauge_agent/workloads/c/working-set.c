/* Works on some pages of code and data, and enters the kernel after each few steps. The variables PAGES and STEPS say how
 * many. A mitigation may empty the TLB or the predictors at each entry, and this shows what filling them again costs. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, FUNCTIONS = 64, CHOICES = 32768, FRESH_PAGES = 64, BULK_BYTES = 128 * 1024 };

/* Each function has a page of its own. Their numbers differ, so that the compiler cannot merge them. */
#define FUNCTION(number)                                                                                               \
    __attribute__((aligned(PAGE_BYTES), noinline)) static uint64_t step_##number(uint64_t value, const uint64_t *cell) {\
        for (int i = 0; i < 8; i++)                                                                                    \
            value = (value ^ value >> 29) * 0##number##1 + *cell;                                                      \
        return value;                                                                                                  \
    }
#define POINTER(number) step_##number,
#define EIGHT(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7)
#define ALL(make) EIGHT(make, 1##0) EIGHT(make, 1##1) EIGHT(make, 1##2) EIGHT(make, 1##3) \
                  EIGHT(make, 1##4) EIGHT(make, 1##5) EIGHT(make, 1##6) EIGHT(make, 1##7)
ALL(FUNCTION)
static uint64_t (*const functions[FUNCTIONS])(uint64_t, const uint64_t *) = {ALL(POINTER)};

static char *data;
static int steps;
static unsigned short chosen_pages[CHOICES];
static volatile uint64_t outcome;

static char *map(size_t pages) {
    char *start = mmap(NULL, pages * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (start == MAP_FAILED)
        fail("mmap");
#ifdef MADV_NOHUGEPAGE
    madvise(start, pages * sysconf(_SC_PAGESIZE), MADV_NOHUGEPAGE);
#endif
    return start;
}

/* As in real programs, a few pages are used often and many seldom: each doubling of their number gets an equal share. */
static void set_up_pages(void) {
    if (!getenv("PAGES") || !getenv("STEPS"))
        fail("reading PAGES and STEPS");
    int pages = atoi(getenv("PAGES")), doublings = 0;
    steps = atoi(getenv("STEPS"));
    while (1 << doublings < pages)
        doublings++;
    data = memset(map(pages), 1, (size_t)pages * PAGE_BYTES);
    srandom(1);
    for (int i = 0; i < CHOICES; i++)
        chosen_pages[i] = random() % (2 << random() % (doublings + 1)) % pages;
}

static void work(void) {
    static unsigned next;
    uint64_t value = outcome;
    for (int left = steps; left > 0; left--) {
        unsigned page = chosen_pages[next++ % CHOICES];
        /* The cells lie at different places in their pages, or they would compete for one set of the cache. */
        value = functions[page % FUNCTIONS](value, (uint64_t *)(data + (size_t)page * PAGE_BYTES + page % 64 * 64));
    }
    outcome = value;
}

static void repeat_null_call(long long operations) {
    for (; operations > 0; operations--) {
        work();
        outcome += getppid();
    }
}

/* These calls take the kernel through more of its own code and data. */
static void repeat_file_call(long long operations) {
    char start[256];
    struct stat status;
    for (; operations > 0; operations -= 4) {
        work();
        int file = open(own_path, O_RDONLY);
        work();
        int is_bad = file < 0 || fstat(file, &status) != 0;
        work();
        is_bad = is_bad || read(file, start, sizeof start) != sizeof start;
        work();
        if (is_bad || close(file) != 0)
            fail(own_path);
    }
}

/* The kernel works for long after each entry, as when a program streams data. */
static void repeat_bulk_read(long long operations) {
    static char buffer[BULK_BYTES];
    int file = open(own_path, O_RDONLY);
    for (; operations > 0; operations--) {
        work();
        if (pread(file, buffer, sizeof buffer, 0) != sizeof buffer)
            fail(own_path);
    }
    close(file);
}

static void repeat_launch(long long operations) {
    for (; operations > 0; operations--) {
        work();
        int status;
        pid_t child = vfork();
        if (child == 0)
            _exit(execl(own_path, own_path, "--exit", NULL));
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
            fail("launching a program");
    }
}

static void repeat_page_fault(long long operations) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (; operations > 0; operations -= FRESH_PAGES) {
        char *start = map(FRESH_PAGES);
        for (int i = 0; i < FRESH_PAGES; i++) {
            work();
            ((volatile char *)start)[i * page] = 1;
        }
        if (munmap(start, FRESH_PAGES * page) != 0)
            fail("munmap");
    }
}

static void set_up_pair(void) {
    set_up_pages();
    start_partner(work);
}

static void repeat_context_switch(long long operations) {
    for (; operations > 0; operations -= 2) {
        work();
        ask_partner();
    }
}

const struct benchmark_case cases[] = {
    {"null-call", repeat_null_call, WALL_TIME, 1, set_up_pages},
    {"file-call", repeat_file_call, WALL_TIME, 4, set_up_pages},
    {"bulk-read", repeat_bulk_read, WALL_TIME, 1, set_up_pages},
    {"launch", repeat_launch, WALL_TIME, 1, set_up_pages},
    {"page-fault", repeat_page_fault, WALL_TIME, FRESH_PAGES, set_up_pages},
    {"context-switch", repeat_context_switch, WALL_TIME, 2, set_up_pair},
    {0},
};
