/* Times system calls that do almost nothing, so that their time is that of entering and leaving the kernel. */
#include <fcntl.h>
#include <unistd.h>

static int open_device(const char *path, int flags) {
    int device = open(path, flags);
    if (device < 0)
        fail(path);
    return device;
}

static void repeat_getppid(long long operations) {
    volatile pid_t parent;
    while (operations--)
        parent = getppid();
    (void)parent;
}

static void repeat_read(long long operations) {
    char byte;
    int zero = open_device("/dev/zero", O_RDONLY);
    while (operations--)
        if (read(zero, &byte, 1) != 1)
            fail("read");
    close(zero);
}

static void repeat_write(long long operations) {
    int null = open_device("/dev/null", O_WRONLY);
    while (operations--)
        if (write(null, "x", 1) != 1)
            fail("write");
    close(null);
}

static void repeat_open_close(long long operations) {
    while (operations--)
        close(open_device("/dev/null", O_RDONLY));
}

const struct benchmark_case cases[] = {
    {"getppid", repeat_getppid},
    {"read", repeat_read},
    {"write", repeat_write},
    {"open-close", repeat_open_close},
    {0},
};
