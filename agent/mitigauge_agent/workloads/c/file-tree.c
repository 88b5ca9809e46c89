/* Creates, "compiles", reads and deletes a tree shaped like the Linux sources, and times each phase.
 * Usage: PROGRAM FOLDER FILES SEED untimed|timed warm|cold */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* File sizes as in Linux 6.1. The last is capped, or a few files of megabytes would outweigh thousands of others. */
static const int size_deciles[] = {16, 446, 959, 1621, 2526, 3873, 5911, 9048, 14840, 28806, 80000};
enum { FILES_IN_A_FOLDER = 15, PERCENT_COMPILED = 41, DEEPEST = 6 };

enum { HEADERS_OF_A_SOURCE = 8, OBJECT_TO_SOURCE = 2, BUFFER_BYTES = 32 * 1024, LONGEST_PATH = 96 };

struct entry {
    enum { FOLDER, SOURCE, HEADER } kind;
    int bytes;
    char path[LONGEST_PATH];
};

struct tally {
    long long files, bytes;
};

/* The tree's files and folders, in the order in which tar would unpack them. */
static struct entry *entries;
static int entry_count;
static const struct entry **headers;
static int header_count;

static int flush_is_timed;
static uint64_t random_state;
static char text[2 * BUFFER_BYTES];
/* What the phase at hand has read, written or deleted. */
static struct tally handled;

static void fail(const char *what) {
    perror(what);
    exit(1);
}

/* Our own generator, so that a seed gives one tree on every system. */
static int random_below(int limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (int)((random_state >> 33) % limit);
}

static int random_size(void) {
    int decile = random_below(10);
    return size_deciles[decile] + random_below(size_deciles[decile + 1] - size_deciles[decile]);
}

static struct entry *add_entry(int kind, const char *folder, const char *suffix) {
    struct entry *entry = &entries[entry_count];
    entry->kind = kind;
    snprintf(entry->path, sizeof entry->path, "%.70s/%x%s", folder, entry_count++, suffix);
    return entry;
}

static void plan_tree(int files) {
    const char *folders[DEEPEST + 1] = {"."};
    int depth = 0;
    entries = calloc(2 * (size_t)files, sizeof *entries);
    headers = calloc(files, sizeof *headers);
    if (!entries || !headers)
        fail("planning the tree");
    for (int i = 0; i < files; i++) {
        if (random_below(FILES_IN_A_FOLDER) == 0) {
            int wanted = random_below(100) == 0 ? 1 : 2 + random_below(DEEPEST - 1);
            depth = wanted <= depth ? wanted : depth + 1;
            folders[depth] = add_entry(FOLDER, folders[depth - 1], "")->path;
        }
        /* The first is a header, so that every source has one to include. */
        int is_source = i > 0 && random_below(100) < PERCENT_COMPILED;
        struct entry *file = add_entry(is_source ? SOURCE : HEADER, folders[depth], is_source ? ".c" : ".h");
        file->bytes = random_size();
        if (!is_source)
            headers[header_count++] = file;
    }
    /* Zeros would cost a compressing file system nothing. */
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = 'a' + random_below(26);
}

static void write_file(const char *path, int bytes) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0)
        fail(path);
    while (bytes > 0) {
        ssize_t written = write(file, text + handled.bytes % BUFFER_BYTES, bytes < BUFFER_BYTES ? bytes : BUFFER_BYTES);
        if (written < 0)
            fail(path);
        bytes -= written;
        handled.bytes += written;
    }
    if (close(file) != 0)
        fail(path);
    handled.files++;
}

static int open_file(int folder, const char *path, int flags) {
    int file = openat(folder, path, O_RDONLY | flags);
    if (file < 0)
        fail(path);
    return file;
}

static void read_file(int folder, const char *path) {
    static char buffer[BUFFER_BYTES];
    int file = open_file(folder, path, 0);
    ssize_t got;
    while ((got = read(file, buffer, sizeof buffer)) > 0)
        handled.bytes += got;
    if (got < 0)
        fail(path);
    close(file);
    handled.files++;
}

static void delete_file(int folder, const char *path) {
    if (unlinkat(folder, path, 0) != 0)
        fail(path);
    handled.files++;
}

static void evict_file(int folder, const char *path) {
#ifdef POSIX_FADV_DONTNEED
    int file = open_file(folder, path, 0);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
#else
    fprintf(stderr, "this system cannot drop one file from its cache\n");
    exit(1);
#endif
}

/* Calls `visit` on each file, listing and statting as tar and rm do. If it deletes files, the folders go too. */
static void walk(int parent, const char *path, void (*visit)(int folder, const char *path)) {
    int folder = open_file(parent, path, O_DIRECTORY);
    DIR *listing = fdopendir(folder);
    if (!listing)
        fail(path);
    for (struct dirent *found; (found = readdir(listing));) {
        struct stat status;
        if (found->d_name[0] == '.')
            continue;
        if (fstatat(folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            fail(found->d_name);
        if (!S_ISDIR(status.st_mode)) {
            visit(folder, found->d_name);
            continue;
        }
        walk(folder, found->d_name, visit);
        if (visit == delete_file && unlinkat(folder, found->d_name, AT_REMOVEDIR) != 0)
            fail(found->d_name);
    }
    closedir(listing);
}

static void create_tree(void) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->kind != FOLDER)
            write_file(entry->path, entry->bytes);
        else if (mkdir(entry->path, 0700) != 0)
            fail(entry->path);
}

/* Does a compiler's file operations, without its computing. */
static void compile_tree(void) {
    for (const struct entry *source = entries; source < entries + entry_count; source++) {
        char object[LONGEST_PATH];
        if (source->kind != SOURCE)
            continue;
        read_file(AT_FDCWD, source->path);
        for (int i = 0; i < HEADERS_OF_A_SOURCE; i++)
            read_file(AT_FDCWD, headers[random_below(header_count)]->path);
        strcpy(object, source->path);
        object[strlen(object) - 1] = 'o';
        write_file(object, OBJECT_TO_SOURCE * source->bytes);
    }
}

static void read_tree(void) { walk(AT_FDCWD, ".", read_file); }

static void delete_tree(void) { walk(AT_FDCWD, ".", delete_file); }

static void flush(void) {
#ifdef __linux__
    int folder = open_file(AT_FDCWD, ".", O_DIRECTORY);
    if (syncfs(folder) != 0)
        fail("flushing the file system");
    close(folder);
#else
    sync();
#endif
}

static long long nanoseconds(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        fail("clock_gettime");
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static struct tally time_phase(const char *name, void (*phase)(void), int starts_cold) {
    /* Without a flush, this phase would pay for the writes of the one before. */
    flush();
    if (starts_cold)
        walk(AT_FDCWD, ".", evict_file);
    handled = (struct tally){0};
    long long started = nanoseconds();
    phase();
    if (flush_is_timed)
        flush();
    long long taken = nanoseconds() - started;
    printf("%s: %lld files, %lld bytes\nsample %s 1 %lld\n", name, handled.files, handled.bytes, name, taken);
    return handled;
}

static struct tally compiled_tree(void) {
    struct tally planned = {0};
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        planned.files += (entry->kind != FOLDER) + (entry->kind == SOURCE);
        planned.bytes += entry->bytes * (entry->kind == SOURCE ? 1 + OBJECT_TO_SOURCE : 1);
    }
    return planned;
}

int main(int argc, char **argv) {
    if (argc != 6 || atoi(argv[2]) < 1) {
        fprintf(stderr, "usage: %s FOLDER FILES SEED untimed|timed warm|cold\n", argv[0]);
        return 2;
    }
    const char *root = argv[1];
    random_state = strtoull(argv[3], NULL, 10);
    flush_is_timed = strcmp(argv[4], "timed") == 0;
    int is_cold = strcmp(argv[5], "cold") == 0;
    plan_tree(atoi(argv[2]));

    int parent = open_file(AT_FDCWD, ".", O_DIRECTORY);
    if (mkdir(root, 0700) != 0 || chdir(root) != 0)
        fail(root);
    time_phase("create", create_tree, 0);
    time_phase("compile", compile_tree, is_cold);
    struct tally found = time_phase("read", read_tree, is_cold), planned = compiled_tree();
    if (found.files != planned.files || found.bytes != planned.bytes) {
        fprintf(stderr, "error: the tree that was read is not the one that was written\n");
        return 1;
    }
    time_phase("delete", delete_tree, 0);
    if (unlinkat(parent, root, AT_REMOVEDIR) != 0)
        fail(root);
    return 0;
}
