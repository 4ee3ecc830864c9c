/* Small routines of the kinds that libraries of compression lack: deep recursion, calls through
   pointers, long jumps, division, and floats in software. */
#include "driver.h"
#include <math.h>
#include <setjmp.h>

static long queens(int left, unsigned columns, unsigned rising, unsigned falling, unsigned board) {
    long ways = left == 0;
    for (unsigned free = board & ~(columns | rising | falling); free; free &= free - 1) {
        unsigned square = free & -free;
        ways += queens(left - 1, columns | square, (rising | square) << 1, (falling | square) >> 1, board);
    }
    return ways;
}

static long depth_sum(long depth) { return depth ? depth + depth_sum(depth - 1) : 0; }

static int by_value(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void sort(void) {
    enum { COUNT = 100000 };
    static int numbers[COUNT];
    for (int at = 0; at < COUNT; at++) numbers[at] = random_below(1 << 30);
    qsort(numbers, COUNT, sizeof *numbers, by_value);
    mix_bytes(numbers, sizeof numbers);
}

static jmp_buf reached_one;
static int steps_taken;

static void collatz(long number, int steps) {
    steps_taken = steps;
    if (number == 1) longjmp(reached_one, 1);
    collatz(number % 2 ? 3 * number + 1 : number / 2, steps + 1);
}

static void primes(void) {
    for (int number = 2; number < 600000; number++) {
        int divisor = 2;
        while (divisor * divisor <= number && number % divisor) divisor++;
        mix(divisor);
    }
}

static void waves(void) {
    char text[32];
    for (int step = 1; step <= 4000; step++)
        mix_bytes(text, snprintf(text, sizeof text, "%.9f", sin(step / 7.0) * log(step)));
}

int main(void) {
    mix(queens(12, 0, 0, 0, (1 << 12) - 1));
    mix(depth_sum(100000));
    sort();
    for (volatile long start = 1; start < 10000; start++)
        if (setjmp(reached_one)) mix(steps_taken);
        else collatz(start, 0);
    primes();
    waves();
    return report("puzzles");
}
