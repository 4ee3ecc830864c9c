/* Reaches each provided WASI call through the C library. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **args) {
    char text[4] = "";
    FILE *file = fopen(args[1], "r");
    assert(file && fseek(file, -3, SEEK_END) == 0 && ftell(file) == 7);
    assert(pread(fileno(file), text, 3, 2) == 3 && strcmp(text, "234") == 0);
    assert(fread(text, 1, 3, file) == 3 && strcmp(text, "789") == 0 && fgetc(file) == EOF);

    struct stat info;
    assert(fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 10);
    assert(info.st_mtime > 1600000000 && info.st_mtime <= time(0));
    assert(stat("./many", &info) == 0 && S_ISDIR(info.st_mode));
    assert(fclose(file) == 0 && !isatty(1));
    assert(!fopen("new", "w") && errno == EROFS);
    assert(open(args[1], O_WRONLY | O_CREAT | O_EXCL, 0600) == -1 && errno == EEXIST);
    assert(fcntl(open(args[1], O_RDONLY | O_NONBLOCK), F_GETFL) == (O_RDONLY | O_NONBLOCK));
    assert(unlink(args[1]) == -1 && errno == ENOSYS);

    int entries = 0;
    for (DIR *dir = opendir("many"); readdir(dir);) entries++;

    long long noise[2];
    struct timespec tick;
    assert(getentropy(noise, sizeof noise) == 0 && noise[0] != noise[1]);
    assert(clock_getres(CLOCK_MONOTONIC, &tick) == 0 && tick.tv_nsec > 0);

    int a, b;
    assert(getchar() == '2' && fseek(stdin, 0, SEEK_SET) == 0);
    assert(scanf("%d %d", &a, &b) == 2);
    printf("sum %d, %d entries\n", a + b, entries);
    fputs("done\n", stderr);
    return 3;
}
