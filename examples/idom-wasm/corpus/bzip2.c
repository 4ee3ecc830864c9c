/* Compresses and restores text with the smallest and the largest blocks. */
#include "driver.h"
#include <bzlib.h>

void bz_internal_error(int code) { REQUIRE(code == 0); }

static size_t pack(char *to, size_t room, const char *from, size_t size, int level) {
    unsigned written = room;
    REQUIRE(BZ2_bzBuffToBuffCompress(to, &written, (char *)from, size, level, 0, 0) == BZ_OK);
    mix_bytes(to, written);
    return written;
}

static size_t unpack(char *to, size_t room, const char *from, size_t size) {
    unsigned written = room;
    REQUIRE(BZ2_bzBuffToBuffDecompress(to, &written, (char *)from, size, 0, 0) == BZ_OK);
    return written;
}

int main(void) {
    enum { SIZE = (3 << 19) / SHRINK };
    char *text = make_text(SIZE);
    round_trip(text, SIZE, 1, pack, unpack);
    round_trip(text, SIZE, 9, pack, unpack);
    return report("bzip2");
}
