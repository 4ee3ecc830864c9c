/* Calls the exports of wide.idom, whose code needs constants and the C runtime. */
#include <stdio.h>

__int128 quotient(__int128, __int128), through_float(__int128);
unsigned __int128 remainder_of(unsigned __int128, unsigned __int128);
double fused(double, double, double);
float squares(float *, float);

static void show(__int128 number) {
    printf("%lx %lx\n", (long)(number >> 64), (long)number);
}

int main(void) {
    __int128 word = (__int128)1 << 64;
    show(quotient(-(21 * word + 7), -7));
    show(remainder_of(11 * word + 5, 4 * word + 1));
    show(through_float(3 * word + 1));
    printf("%a\n", fused(1 + 0x1p-30, 1 - 0x1p-30, -1));
    float floats[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    printf("%g:", squares(floats, 0.5));
    for (int at = 0; at < 8; at++) printf(" %g", floats[at]);
    return 0;
}
