/* Deflates and inflates text at three levels. */
#include "driver.h"
#include <zlib.h>

static size_t pack(char *to, size_t room, const char *from, size_t size, int level) {
    uLongf written = room;
    REQUIRE(compress2((Bytef *)to, &written, (const Bytef *)from, size, level) == Z_OK);
    mix(crc32(0, (Bytef *)to, written));
    return written;
}

static size_t unpack(char *to, size_t room, const char *from, size_t size) {
    uLongf written = room;
    REQUIRE(uncompress((Bytef *)to, &written, (const Bytef *)from, size) == Z_OK);
    return written;
}

int main(void) {
    enum { SIZE = (4 << 20) / SHRINK };
    char *text = make_text(SIZE);
    for (int level = 1; level <= 9; level += 4) round_trip(text, SIZE, level, pack, unpack);
    return report("zlib");
}
