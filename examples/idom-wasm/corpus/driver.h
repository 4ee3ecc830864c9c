/* What the drivers share: a checksum, seeded input, and a round trip through a compressor.
   Nothing here depends on the size of a pointer, so that a native build prints the same. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(1)))

/* A build for an emulator divides the work by this. */
#ifndef SHRINK
#define SHRINK 1
#endif
#define QUOTED(text) #text
#define AS_TEXT(macro) QUOTED(macro)

static uint64_t checksum = 1;

static inline void mix(uint64_t word) {
    checksum = (checksum ^ word) * 0x9e3779b97f4a7c15u;
    checksum ^= checksum >> 29;
}

static inline void mix_bytes(const void *data, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8) memcpy(&word, (const char *)data + at, 8);
        else memcpy(&word, (const char *)data + at, size - at);
        mix(word);
    }
    mix(size);
}

static inline int report(const char *name) {
    printf("%s %016llx\n", name, (unsigned long long)checksum);
    return 0;
}

static inline uint32_t random_below(uint32_t bound) {
    static uint64_t state = 42;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) * bound >> 32);
}

/* Made-up words, a few of them common and most rare, which compress about as prose does. */
static inline char *make_text(size_t size) {
    enum { WORDS = 4096, LONGEST = 10 };
    static char words[WORDS][LONGEST + 1];
    for (int word = 0; word < WORDS; word++)
        for (int left = 2 + random_below(LONGEST - 1); left--;)
            words[word][left] = 'a' + random_below(1 + random_below(26));
    char *text = malloc(size + LONGEST + 1);
    REQUIRE(text);
    for (size_t at = 0; at < size;) {
        const char *word = words[random_below(1 + random_below(1 + random_below(WORDS)))];
        while (*word) text[at++] = *word++;
        text[at++] = random_below(12) ? ' ' : '\n';
    }
    return text;
}

/* Both give the number of bytes that they wrote. */
typedef size_t Pack(char *to, size_t room, const char *from, size_t size, int level);
typedef size_t Unpack(char *to, size_t room, const char *from, size_t size);

static inline void round_trip(const char *text, size_t size, int level, Pack *pack, Unpack *unpack) {
    char *packed = malloc(2 * size), *unpacked = malloc(size);
    REQUIRE(packed && unpacked);
    size_t packed_size = pack(packed, 2 * size, text, size, level);
    REQUIRE(packed_size > 0 && packed_size < size);
    REQUIRE(unpack(unpacked, size, packed, packed_size) == size);
    mix_bytes(unpacked, size);
    free(packed);
    free(unpacked);
}
