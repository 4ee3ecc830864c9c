/* Compresses and restores text with LZ4's fast and high-compression modes. */
#include "driver.h"
#include <lz4.h>
#include <lz4hc.h>

/* This mode hashes by the size of a register, so its output stays out of the checksum. */
static size_t pack_fast(char *to, size_t room, const char *from, size_t size, int level) {
    return LZ4_compress_fast(from, to, size, room, level);
}

static size_t pack_high(char *to, size_t room, const char *from, size_t size, int level) {
    size_t written = LZ4_compress_HC(from, to, size, room, level);
    mix_bytes(to, written);
    return written;
}

static size_t unpack(char *to, size_t room, const char *from, size_t size) {
    return LZ4_decompress_safe(from, to, size, room);
}

int main(void) {
    enum { SIZE = (3 << 20) / SHRINK };
    char *text = make_text(SIZE);
    for (int round = 0; round < 16; round++) round_trip(text, SIZE, 1 + round % 4, pack_fast, unpack);
    for (int level = 4; level <= 10; level += 3) round_trip(text, SIZE, level, pack_high, unpack);
    return report("lz4");
}
