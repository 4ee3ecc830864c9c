#include <execinfo.h>
#include <stdio.h>

struct point { double x; int n; };

void report(double);
struct point scale(struct point, int);
long divide(long, long);
int apply(int (*)(void **));

static void *below_main;

/* Whether the unwinder gets from here, through our frames, to the caller of main. */
static int reaches_main(void **room) {
    int count = backtrace(room, 1000);
    for (int i = 0; i < count; i++)
        if (room[i] == below_main) return 1;
    return 0;
}

int main(int argc, char **argv) {
    below_main = __builtin_return_address(0);
    report(2.5);
    report(divide(7, argc == 1));
    struct point scaled = scale((struct point){1.5, 2}, 3);
    printf("scaled %.1f %d\n", scaled.x, scaled.n);
    printf("unwound %d\n", apply(reaches_main));
    return 0;
}
