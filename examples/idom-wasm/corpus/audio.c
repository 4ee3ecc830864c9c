/* An audio pipeline: mixes voices, low-passes the mix, limits it to 16 bits, and passes its spectrum
   through a dense layer. The filter and the limiter use intrinsics, and the other stages are left to
   the vectoriser. Each sum has one order in both builds, so every bit must agree. */
#include "driver.h"
#include <math.h>
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

enum { FRAME = 1024, BINS = FRAME / 2, VOICES = 24, CLIP = 16 * FRAME, TAPS = 64, FEATURES = 96, FRAMES = 8000 };

static float random_signed(void) { return random_below(1 << 20) / (float)(1 << 19) - 1; }

#ifdef __wasm_simd128__
static void filter(float *to, const float *from, const float *taps) {
    for (int at = 0; at < FRAME; at += 16) {
        v128_t sums[4] = {0};
        for (int tap = 0; tap < TAPS; tap++) {
            v128_t weight = wasm_v128_load32_splat(taps + tap);
            for (int part = 0; part < 4; part++) {
                v128_t samples = wasm_v128_load(from + at + tap + 4 * part);
                sums[part] = wasm_f32x4_add(sums[part], wasm_f32x4_mul(weight, samples));
            }
        }
        for (int part = 0; part < 4; part++) wasm_v128_store(to + at + 4 * part, sums[part]);
    }
}

static v128_t limited(v128_t x) {
    v128_t soft = wasm_f32x4_div(x, wasm_f32x4_add(wasm_f32x4_abs(x), wasm_f32x4_splat(1)));
    return wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(wasm_f32x4_mul(soft, wasm_f32x4_splat(60000))));
}

/* Gives the peak of the input. */
static float limit(int16_t *to, const float *from) {
    v128_t peaks = wasm_f32x4_splat(0);
    for (int at = 0; at < FRAME; at += 8) {
        v128_t low = wasm_v128_load(from + at), high = wasm_v128_load(from + at + 4);
        peaks = wasm_f32x4_pmax(peaks, wasm_f32x4_pmax(wasm_f32x4_abs(low), wasm_f32x4_abs(high)));
        wasm_v128_store(to + at, wasm_i16x8_narrow_i32x4(limited(low), limited(high)));
    }
    peaks = wasm_f32x4_pmax(peaks, wasm_i32x4_shuffle(peaks, peaks, 2, 3, 0, 1));
    peaks = wasm_f32x4_pmax(peaks, wasm_i32x4_shuffle(peaks, peaks, 1, 0, 3, 2));
    return wasm_f32x4_extract_lane(peaks, 0);
}
#else
static void filter(float *to, const float *from, const float *taps) {
    for (int at = 0; at < FRAME; at++) {
        to[at] = 0;
        for (int tap = 0; tap < TAPS; tap++) to[at] += taps[tap] * from[at + tap];
    }
}

static float limit(int16_t *to, const float *from) {
    float peak = 0;
    for (int at = 0; at < FRAME; at++) {
        float level = rintf(from[at] / (fabsf(from[at]) + 1) * 60000);
        to[at] = fmaxf(fminf(level, INT16_MAX), INT16_MIN);
        peak = fmaxf(peak, fabsf(from[at]));
    }
    return peak;
}
#endif

static void add_voice(float *restrict to, const int16_t *restrict clip, float gain, float ramp) {
    for (int at = 0; at < FRAME; at++) to[at] += clip[at] * (gain + ramp * at);
}

/* The roots of unity for a stage that joins transforms of `half` points start at `half`. */
static float cosines[FRAME], sines[FRAME];

/* Halving an angle needs only square roots, on which all C libraries agree. */
static void find_roots(void) {
    double step_cos = -1, step_sin = 0;
    for (int half = 1; half < FRAME; half *= 2) {
        double x = 1, y = 0;
        for (int at = half; at < 2 * half; at++) {
            cosines[at] = x, sines[at] = y;
            double next = x * step_cos - y * step_sin;
            y = x * step_sin + y * step_cos;
            x = next;
        }
        step_sin = -sqrt((1 - step_cos) / 2);
        step_cos = sqrt((1 + step_cos) / 2);
    }
}

static void butterflies(float *restrict re, float *restrict im, float *restrict far_re, float *restrict far_im, int half) {
    for (int at = 0; at < half; at++) {
        float x = re[at] - far_re[at], y = im[at] - far_im[at];
        re[at] += far_re[at];
        im[at] += far_im[at];
        far_re[at] = x * cosines[half + at] - y * sines[half + at];
        far_im[at] = x * sines[half + at] + y * cosines[half + at];
    }
}

/* The magnitudes of the lower frequencies, in bit-reversed order. */
static void spectrum(float *restrict to, const int16_t *restrict samples) {
    static float re[FRAME], im[FRAME];
    for (int at = 0; at < FRAME; at++) {
        float from_middle = (at - FRAME / 2) * (2.0f / FRAME);
        re[at] = samples[at] * (1 - from_middle * from_middle);
        im[at] = 0;
    }
    for (int half = FRAME / 2; half > 0; half /= 2)
        for (int at = 0; at < FRAME; at += 2 * half) butterflies(re + at, im + at, re + at + half, im + at + half, half);
    for (int bin = 0; bin < BINS; bin++) to[bin] = sqrtf(re[2 * bin] * re[2 * bin] + im[2 * bin] * im[2 * bin]);
}

static void dense_layer(float *restrict to, const float *restrict from, const float *restrict weights) {
    memset(to, 0, FEATURES * sizeof *to);
    for (int bin = 0; bin < BINS; bin++)
        for (int feature = 0; feature < FEATURES; feature++) to[feature] += from[bin] * weights[bin * FEATURES + feature];
    for (int feature = 0; feature < FEATURES; feature++) to[feature] = to[feature] > 0 ? to[feature] : 0;
}

int main(void) {
    static int16_t clips[VOICES][CLIP], samples[FRAME];
    static float taps[TAPS], weights[BINS * FEATURES], mixed[TAPS + FRAME], filtered[FRAME], bins[BINS], features[FEATURES];
    find_roots();
    for (int voice = 0; voice < VOICES; voice++)
        for (int at = 0; at < CLIP; at++) clips[voice][at] = at * (97 + 61 * voice) % 50000 - 25000 + (int)random_below(2000);
    for (int tap = 0; tap < TAPS; tap++) taps[tap] = (tap + 1) * (TAPS - tap) / 45760.0f;
    for (int at = 0; at < BINS * FEATURES; at++) weights[at] = random_signed() / BINS;
    for (int count = 0; count < FRAMES; count++) {
        memcpy(mixed, mixed + FRAME, TAPS * sizeof *mixed);
        memset(mixed + TAPS, 0, FRAME * sizeof *mixed);
        for (int voice = 0; voice < VOICES; voice++) {
            const int16_t *clip = clips[voice] + random_below(CLIP - FRAME);
            float gain = random_signed() / 32768;
            add_voice(mixed + TAPS, clip, gain, random_signed() / 32768 / FRAME);
        }
        filter(filtered, mixed, taps);
        float peak = limit(samples, filtered);
        spectrum(bins, samples);
        dense_layer(features, bins, weights);
        mix_bytes(&peak, sizeof peak);
        mix_bytes(features, sizeof features);
    }
    return report("audio");
}
