/* Compresses and restores text at levels that use each family of match finder. */
#include "driver.h"
#include <zstd.h>

static size_t pack(char *to, size_t room, const char *from, size_t size, int level) {
    size_t written = ZSTD_compress(to, room, from, size, level);
    REQUIRE(!ZSTD_isError(written));
    mix_bytes(to, written);
    return written;
}

static size_t unpack(char *to, size_t room, const char *from, size_t size) {
    return ZSTD_decompress(to, room, from, size);
}

int main(void) {
    enum { SIZE = (2 << 20) / SHRINK };
    char *text = make_text(SIZE);
    for (int level = 1; level <= 9; level++) round_trip(text, SIZE, level, pack, unpack);
    round_trip(text, SIZE / 4, 17, pack, unpack);
    return report("zstd");
}
