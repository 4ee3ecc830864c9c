/* Calls the exports of libc.idom, which have the names of C's own functions. */
int puts(const char *);
void *memset(void *, int, unsigned long), *memmove(void *, const void *, unsigned long);
void abort(void), fail(void);

static void move(int to, int from, int len) {
    char text[] = "abcdefgh";
    memmove(text + to, text + from, len);
    puts(text);
}

int main(int argc, char **argv) {
    if (argc > 1) fail();
    char text[] = "abcdefgh";
    memset(text + 1, '-', 3);
    memset(text, '!', 0);
    puts(text);
    move(2, 0, 5);
    move(0, 2, 5);
    move(4, 0, 4);
    move(1, 0, 0);
    abort();
    return 0;
}
