/* A video pipeline: blends a sprite layer over a panning scene, turns it grey, blurs it, finds its
   edges, and estimates its motion. The grey conversion and half of the blur are left to the
   vectoriser, and the rest uses intrinsics. */
#include "driver.h"
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

enum { WIDTH = 640, HEIGHT = 368, PIXELS = WIDTH * HEIGHT, PAN = 32, FRAMES = 300 };
enum { MARGIN = 8, BLOCK = 16, REACH = 3 };

#ifdef __wasm_simd128__
/* Each lane over 255, rounded to the nearest. */
static v128_t over_255(v128_t x) {
    x = wasm_i16x8_add(x, wasm_i16x8_splat(128));
    return wasm_u16x8_shr(wasm_i16x8_add(x, wasm_u16x8_shr(x, 8)), 8);
}

static void blend(uint8_t *to, const uint8_t *top, const uint8_t *bottom, size_t pixels) {
    for (size_t at = 0; at < 4 * pixels; at += 16) {
        v128_t a = wasm_v128_load(top + at), b = wasm_v128_load(bottom + at);
        v128_t alpha = wasm_i8x16_shuffle(a, a, 3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15);
        v128_t rest = wasm_v128_not(alpha);
        v128_t low = wasm_i16x8_add(wasm_u16x8_extmul_low_u8x16(a, alpha), wasm_u16x8_extmul_low_u8x16(b, rest));
        v128_t high = wasm_i16x8_add(wasm_u16x8_extmul_high_u8x16(a, alpha), wasm_u16x8_extmul_high_u8x16(b, rest));
        wasm_v128_store(to + at, wasm_u8x16_narrow_i16x8(over_255(low), over_255(high)));
    }
}

static uint32_t block_distance(const uint8_t *a, const uint8_t *b) {
    v128_t sums = wasm_i16x8_splat(0);
    for (int row = 0; row < BLOCK; row++) {
        v128_t x = wasm_v128_load(a + row * WIDTH), y = wasm_v128_load(b + row * WIDTH);
        v128_t apart = wasm_v128_or(wasm_u8x16_sub_sat(x, y), wasm_u8x16_sub_sat(y, x));
        sums = wasm_i16x8_add(sums, wasm_u16x8_extadd_pairwise_u8x16(apart));
    }
    sums = wasm_u32x4_extadd_pairwise_u16x8(sums);
    sums = wasm_i32x4_add(sums, wasm_i32x4_shuffle(sums, sums, 2, 3, 0, 1));
    return wasm_i32x4_extract_lane(sums, 0) + wasm_i32x4_extract_lane(sums, 1);
}

static void store_clamped(uint8_t *to, v128_t x) { wasm_v128_store64_lane(to, wasm_u8x16_narrow_i16x8(x, x), 0); }

static void blur_row(uint8_t *to, const uint16_t *sums) {
    for (int x = MARGIN; x < WIDTH - MARGIN; x += 8) {
        v128_t far = wasm_i16x8_add(wasm_v128_load(sums + x - 2), wasm_v128_load(sums + x + 2));
        v128_t near = wasm_i16x8_add(wasm_v128_load(sums + x - 1), wasm_v128_load(sums + x + 1));
        v128_t middle = wasm_i16x8_mul(wasm_v128_load(sums + x), wasm_i16x8_splat(6));
        v128_t sum = wasm_i16x8_add(wasm_i16x8_add(far, middle), wasm_i16x8_shl(near, 2));
        store_clamped(to + x, wasm_u16x8_shr(wasm_i16x8_add(sum, wasm_i16x8_splat(128)), 8));
    }
}

static v128_t smoothed(const uint8_t *at, int step) {
    v128_t ends = wasm_i16x8_add(wasm_u16x8_load8x8(at - step), wasm_u16x8_load8x8(at + step));
    return wasm_i16x8_add(ends, wasm_i16x8_shl(wasm_u16x8_load8x8(at), 1));
}

static void sobel_row(uint8_t *to, const uint8_t *row) {
    for (int x = MARGIN; x < WIDTH - MARGIN; x += 8) {
        v128_t across = wasm_i16x8_sub(smoothed(row + x + 1, WIDTH), smoothed(row + x - 1, WIDTH));
        v128_t down = wasm_i16x8_sub(smoothed(row + x + WIDTH, 1), smoothed(row + x - WIDTH, 1));
        store_clamped(to + x, wasm_i16x8_add(wasm_i16x8_abs(across), wasm_i16x8_abs(down)));
    }
}
#else
static void blend(uint8_t *to, const uint8_t *top, const uint8_t *bottom, size_t pixels) {
    for (size_t at = 0; at < 4 * pixels; at++)
        to[at] = (top[at] * top[at | 3] + bottom[at] * (255 - top[at | 3]) + 127) / 255;
}

static uint32_t block_distance(const uint8_t *a, const uint8_t *b) {
    uint32_t sum = 0;
    for (int row = 0; row < BLOCK; row++)
        for (int at = row * WIDTH; at < row * WIDTH + BLOCK; at++) sum += abs(a[at] - b[at]);
    return sum;
}

static void blur_row(uint8_t *to, const uint16_t *sums) {
    for (int x = MARGIN; x < WIDTH - MARGIN; x++)
        to[x] = (sums[x - 2] + 4 * sums[x - 1] + 6 * sums[x] + 4 * sums[x + 1] + sums[x + 2] + 128) >> 8;
}

static int smoothed(const uint8_t *at, int step) { return at[-step] + 2 * at[0] + at[step]; }

static void sobel_row(uint8_t *to, const uint8_t *row) {
    for (int x = MARGIN; x < WIDTH - MARGIN; x++) {
        int across = smoothed(row + x + 1, WIDTH) - smoothed(row + x - 1, WIDTH);
        int down = smoothed(row + x + WIDTH, 1) - smoothed(row + x - WIDTH, 1);
        int strength = abs(across) + abs(down);
        to[x] = strength > 255 ? 255 : strength;
    }
}
#endif

static void to_grey(uint8_t *restrict to, const uint32_t *restrict from) {
    for (int at = 0; at < PIXELS; at++)
        to[at] = (77 * (from[at] & 255) + 150 * (from[at] >> 8 & 255) + 29 * (from[at] >> 16 & 255)) >> 8;
}

/* A binomial filter of five taps, down the columns and then along the rows. */
static void blur(uint8_t *restrict to, const uint8_t *restrict from) {
    for (int y = 2; y < HEIGHT - 2; y++) {
        uint16_t sums[WIDTH];
        const uint8_t *row = from + y * WIDTH;
        for (int x = 0; x < WIDTH; x++)
            sums[x] = row[x - 2 * WIDTH] + 4 * row[x - WIDTH] + 6 * row[x] + 4 * row[x + WIDTH] + row[x + 2 * WIDTH];
        blur_row(to + y * WIDTH, sums);
    }
}

static void estimate_motion(const uint8_t *now, const uint8_t *before) {
    for (int y = BLOCK; y < HEIGHT - BLOCK; y += BLOCK)
        for (int x = BLOCK; x < WIDTH - BLOCK; x += BLOCK) {
            uint32_t least = UINT32_MAX, best = 0;
            for (int dy = -REACH; dy <= REACH; dy++)
                for (int dx = -REACH; dx <= REACH; dx++) {
                    int at = y * WIDTH + x, step = dy * WIDTH + dx;
                    uint32_t distance = block_distance(now + at, before + at + step);
                    if (distance < least) least = distance, best = step;
                }
            mix((uint64_t)least << 32 | best);
        }
}

int main(void) {
    uint32_t *scene = malloc(4 * (PIXELS + PAN * WIDTH + PAN)), *sprites = malloc(4 * PIXELS), *frame = malloc(4 * PIXELS);
    uint8_t *grey = malloc(PIXELS), *edges = calloc(PIXELS, 1), *smooth[2] = {calloc(PIXELS, 1), calloc(PIXELS, 1)};
    REQUIRE(scene && sprites && frame && grey && edges && smooth[0] && smooth[1]);
    for (uint32_t at = 0; at < PIXELS + PAN * WIDTH + PAN; at++) {
        uint32_t x = at % WIDTH, y = at / WIDTH, tile = (x / 24 * 37 + y / 20 * 91) % 200;
        scene[at] = 0xff000000 | (x + y) / 5 % 256 << 16 | (tile + random_below(56)) << 8 | (x ^ y) % 256;
        if (at < PIXELS) sprites[at] = (x * y / 64 % 256) << 24 | random_below(1 << 24);
    }
    for (int count = 0; count < FRAMES; count++) {
        const uint32_t *view = scene + count % PAN * WIDTH + 2 * count % PAN;
        blend((uint8_t *)frame, (const uint8_t *)sprites, (const uint8_t *)view, PIXELS);
        to_grey(grey, frame);
        blur(smooth[count & 1], grey);
        for (int at = WIDTH; at < PIXELS - WIDTH; at += WIDTH) sobel_row(edges + at, smooth[count & 1] + at);
        estimate_motion(smooth[count & 1], smooth[~count & 1]);
        mix_bytes(edges + count % HEIGHT * WIDTH, WIDTH);
    }
    mix_bytes(frame, 4 * PIXELS);
    mix_bytes(edges, PIXELS);
    return report("image");
}
