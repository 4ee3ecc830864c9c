/* An ingest pipeline: finds the fields of CSV text, folds its case, counts its characters, takes its
   Adler-32 checksum and a hash of its blocks, and encodes it in Base64. Splitting, the checksum and
   the encoder use intrinsics, and the other stages are left to the vectoriser. */
#include "driver.h"
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

/* A batch is a whole number of each stage's steps. */
enum { BATCH = 48 * 1024, BATCHES = 32, SIZE = BATCH * BATCHES, PASSES = 180, ADLER_MODULUS = 65521 };

/* A bit for each of 64 bytes. */
typedef struct { uint64_t quotes, separators; } Classes;

#ifdef __wasm_simd128__
static Classes classify(const uint8_t *text) {
    Classes classes = {0, 0};
    for (int at = 0; at < 64; at += 16) {
        v128_t bytes = wasm_v128_load(text + at);
        v128_t ends = wasm_v128_or(wasm_i8x16_eq(bytes, wasm_i8x16_splat(',')), wasm_i8x16_eq(bytes, wasm_i8x16_splat('\n')));
        classes.quotes |= (uint64_t)wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, wasm_i8x16_splat('"'))) << at;
        classes.separators |= (uint64_t)wasm_i8x16_bitmask(ends) << at;
    }
    return classes;
}

static uint32_t sum_lanes(v128_t x) {
    x = wasm_i32x4_add(x, wasm_i32x4_shuffle(x, x, 2, 3, 0, 1));
    return wasm_i32x4_extract_lane(wasm_i32x4_add(x, wasm_i32x4_shuffle(x, x, 1, 0, 3, 2)), 0);
}

static uint32_t adler32(const uint8_t *text) {
    enum { RUN = 4096 };
    const v128_t first = wasm_i16x8_const(16, 15, 14, 13, 12, 11, 10, 9), last = wasm_i16x8_const(8, 7, 6, 5, 4, 3, 2, 1);
    uint32_t a = 1, b = 0;
    for (const uint8_t *run = text; run < text + BATCH; run += RUN) {
        v128_t sums = wasm_i32x4_splat(0), earlier = sums, weighted = sums;
        for (int at = 0; at < RUN; at += 16) {
            v128_t bytes = wasm_v128_load(run + at);
            earlier = wasm_i32x4_add(earlier, sums);
            sums = wasm_i32x4_add(sums, wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16(bytes)));
            weighted = wasm_i32x4_add(weighted, wasm_i32x4_dot_i16x8(wasm_u16x8_extend_low_u8x16(bytes), first));
            weighted = wasm_i32x4_add(weighted, wasm_i32x4_dot_i16x8(wasm_u16x8_extend_high_u8x16(bytes), last));
        }
        b = (b + RUN * a + 16 * sum_lanes(earlier) + sum_lanes(weighted)) % ADLER_MODULUS;
        a = (a + sum_lanes(sums)) % ADLER_MODULUS;
    }
    return b << 16 | a;
}

/* Reads four bytes past the batch. */
static void base64(uint8_t *to, const uint8_t *from) {
    /* What to add to a digit: entry 0 is for capitals, 1 for small letters, and the rest for 52 to 63. */
    const v128_t offsets = wasm_i8x16_const(65, 71, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 0, 0);
    for (int at = 0; at < BATCH; at += 12, to += 16) {
        v128_t bytes = wasm_v128_load(from + at);
        v128_t groups = wasm_i8x16_shuffle(bytes, wasm_i8x16_splat(0), 2, 1, 0, 16, 5, 4, 3, 16, 8, 7, 6, 16, 11, 10, 9, 16);
        v128_t front = wasm_v128_or(wasm_u32x4_shr(groups, 18), wasm_v128_and(wasm_u32x4_shr(groups, 4), wasm_i32x4_splat(0x3f00)));
        v128_t back = wasm_v128_or(wasm_v128_and(wasm_i32x4_shl(groups, 10), wasm_i32x4_splat(0x3f0000)),
                                   wasm_v128_and(wasm_i32x4_shl(groups, 24), wasm_i32x4_splat(0x3f000000)));
        v128_t digits = wasm_v128_or(front, back);
        v128_t range = wasm_i8x16_sub(wasm_u8x16_sub_sat(digits, wasm_i8x16_splat(51)), wasm_i8x16_gt(digits, wasm_i8x16_splat(25)));
        wasm_v128_store(to, wasm_i8x16_add(digits, wasm_i8x16_swizzle(offsets, range)));
    }
}
#else
static Classes classify(const uint8_t *text) {
    Classes classes = {0, 0};
    for (int at = 0; at < 64; at++) {
        classes.quotes |= (uint64_t)(text[at] == '"') << at;
        classes.separators |= (uint64_t)(text[at] == ',' || text[at] == '\n') << at;
    }
    return classes;
}

static uint32_t adler32(const uint8_t *text) {
    uint64_t a = 1, b = 0;
    for (int at = 0; at < BATCH; at++) a += text[at], b += a;
    return b % ADLER_MODULUS << 16 | a % ADLER_MODULUS;
}

static void base64(uint8_t *to, const uint8_t *from) {
    for (int at = 0; at < BATCH; at += 3) {
        uint32_t group = from[at] << 16 | from[at + 1] << 8 | from[at + 2];
        for (int shift = 18; shift >= 0; shift -= 6)
            *to++ = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[group >> shift & 63];
    }
}
#endif

/* Lists the separators that are outside quotes. `quoted` is all ones while a quote is open. */
static int split(uint32_t *ends, const uint8_t *text, uint64_t *quoted) {
    int count = 0;
    for (int at = 0; at < BATCH; at += 64) {
        Classes classes = classify(text + at);
        uint64_t inside = classes.quotes;
        for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
        inside ^= *quoted;
        *quoted = -(inside >> 63);
        for (uint64_t left = classes.separators & ~inside; left; left &= left - 1) ends[count++] = at + __builtin_ctzll(left);
    }
    return count;
}

static uint32_t longest_field(const uint32_t *ends, int count) {
    uint32_t longest = 0;
    for (int at = 1; at < count; at++)
        if (ends[at] - ends[at - 1] > longest) longest = ends[at] - ends[at - 1];
    return longest;
}

static void fold_case(uint8_t *restrict to, const uint8_t *restrict from) {
    for (int at = 0; at < BATCH; at++) to[at] = from[at] >= 'a' && from[at] <= 'z' ? from[at] - 32 : from[at];
}

static uint32_t count_characters(const uint8_t *text) {
    uint32_t count = 0;
    for (int at = 0; at < BATCH; at++) count += (text[at] & 0xc0) != 0x80;
    return count;
}

/* Mixes in a hash that keeps 32 independent states. */
static void hash(const uint32_t *words, int count) {
    enum { STATES = 32 };
    uint32_t states[STATES] = {0};
    for (int at = 0; at < count; at += STATES)
#pragma clang loop unroll(disable) vectorize(enable)
        for (int lane = 0; lane < STATES; lane++) {
            uint32_t state = (states[lane] + words[at + lane]) * 0x2c1b3c6d;
            states[lane] = state ^ state >> 15;
        }
    mix_bytes(states, sizeof states);
}

/* Rows of a number, a name with an accent, a quoted remark with commas, and a word. */
static uint8_t *make_records(void) {
    const char *words = make_text(SIZE);
    char *text = malloc(SIZE + 256);
    REQUIRE(text);
    for (int at = 0; at < SIZE;) {
        int number = random_below(1000000), name = 3 + random_below(12), remark = random_below(90);
        at += sprintf(text + at, "%d,%.*s\xc3\xa9,\"%.*s, ok\",%.6s\n", number, name, words + at / 2, remark, words + at / 3, words + at / 4);
    }
    return (uint8_t *)text;
}

int main(void) {
    static uint32_t ends[BATCH], folded[BATCH / 4], encoded[BATCH / 3];
    const uint8_t *text = make_records();
    for (int pass = 0; pass < PASSES; pass++) {
        uint64_t quoted = 0;
        for (const uint8_t *batch = text; batch < text + SIZE; batch += BATCH) {
            int count = split(ends, batch, &quoted);
            mix((uint64_t)count << 32 | longest_field(ends, count));
            fold_case((uint8_t *)folded, batch);
            mix(count_characters(batch));
            mix(adler32((const uint8_t *)folded));
            base64((uint8_t *)encoded, batch);
            hash(encoded, BATCH / 3);
        }
    }
    return report("records");
}
