/* What picolibc needs to run as a Linux program: an entry point, standard streams, and a heap. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

enum { CLOSE = 57, LSEEK = 62, READ = 63, WRITE = 64, EXIT_GROUP = 94 };
enum { KILL = 129, GETTIMEOFDAY = 169, GETPID = 172, BRK = 214 };

static long system_call(long number, long first, long second, long third) {
    register long a0 asm("a0") = first, a1 asm("a1") = second, a2 asm("a2") = third;
    register long a7 asm("a7") = number;
    asm volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    if (a0 >= 0 || a0 < -4095) return a0;
    errno = -a0;
    return -1;
}

ssize_t read(int file, void *to, size_t size) { return system_call(READ, file, (long)to, size); }

ssize_t write(int file, const void *from, size_t size) { return system_call(WRITE, file, (long)from, size); }

off_t lseek(int file, off_t offset, int whence) { return system_call(LSEEK, file, offset, whence); }

int close(int file) { return system_call(CLOSE, file, 0, 0); }

/* No guest opens a file, but Lua can. */
int open(const char *path, int flags, ...) {
    errno = ENOENT;
    return -1;
}

int gettimeofday(struct timeval *time, void *zone) { return system_call(GETTIMEOFDAY, (long)time, 0, 0); }

pid_t getpid(void) { return system_call(GETPID, 0, 0, 0); }

int kill(pid_t process, int signal) { return system_call(KILL, process, signal, 0); }

void _exit(int status) {
    for (;;) system_call(EXIT_GROUP, status, 0, 0);
}

void *sbrk(ptrdiff_t bytes) {
    static long end;
    if (!end) end = system_call(BRK, 0, 0, 0);
    if (system_call(BRK, end + bytes, 0, 0) != end + bytes) return (void *)-1;
    end += bytes;
    return (void *)(end - bytes);
}

static int put(char byte, FILE *stream) {
    return write(stream == stdout ? 1 : 2, &byte, 1) == 1 ? (unsigned char)byte : _FDEV_ERR;
}

static int get(FILE *stream) {
    unsigned char byte;
    return read(0, &byte, 1) == 1 ? byte : _FDEV_EOF;
}

static FILE streams[] = {
    FDEV_SETUP_STREAM(NULL, get, NULL, _FDEV_SETUP_READ),
    FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE),
    FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE),
};
FILE *const stdin = &streams[0], *const stdout = &streams[1], *const stderr = &streams[2];

int main(int count, char **args);

/* The thread-local variables of picolibc, such as `errno`, all start as zero. */
static _Alignas(16) char thread_locals[1024] __attribute__((used));

__attribute__((used)) static void start(long *stack) { exit(main(stack[0], (char **)(stack + 1))); }

asm(".text\n"
    ".global _start\n"
    "_start:\n"
    ".option push\n"
    ".option norelax\n"
    "    la gp, __global_pointer$\n"
    ".option pop\n"
    "    la tp, thread_locals\n"
    "    mv a0, sp\n"
    "    tail start\n");
