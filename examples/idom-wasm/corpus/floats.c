/* Float kernels. They use only operations that IEEE 754 rounds exactly, so every bit must agree. */
#include "driver.h"
#include <math.h>

static double random_unit(void) { return random_below(1 << 20) / (double)(1 << 20); }

static void gravity(void) {
    enum { BODIES = 48, STEPS = 12000 };
    static double position[BODIES][3], velocity[BODIES][3];
    for (int body = 0; body < BODIES; body++)
        for (int axis = 0; axis < 3; axis++) position[body][axis] = random_unit();
    for (int step = 0; step < STEPS; step++) {
        for (int a = 0; a < BODIES; a++)
            for (int b = 0; b < a; b++) {
                double apart[3], squared = 0.01;
                for (int axis = 0; axis < 3; axis++) {
                    apart[axis] = position[a][axis] - position[b][axis];
                    squared += apart[axis] * apart[axis];
                }
                double pull = 1e-4 / (squared * sqrt(squared));
                for (int axis = 0; axis < 3; axis++) {
                    velocity[a][axis] -= apart[axis] * pull;
                    velocity[b][axis] += apart[axis] * pull;
                }
            }
        for (int body = 0; body < BODIES; body++)
            for (int axis = 0; axis < 3; axis++) position[body][axis] += 0.01 * velocity[body][axis];
    }
    mix_bytes(position, sizeof position);
}

static void matrix_product(void) {
    enum { N = 200, ROUNDS = 24 };
    static double a[N][N], b[N][N], product[N][N];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) a[i][j] = random_unit(), b[i][j] = (random_unit() - 0.5) / 4;
    for (int round = 0; round < ROUNDS; round++) {
        memset(product, 0, sizeof product);
        for (int i = 0; i < N; i++)
            for (int k = 0; k < N; k++)
                for (int j = 0; j < N; j++) product[i][j] += a[i][k] * b[k][j];
        memcpy(a, product, sizeof a);
    }
    mix_bytes(a, sizeof a);
}

static void heat(void) {
    enum { N = 256, STEPS = 1600 };
    static float plates[2][N][N];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) plates[0][i][j] = plates[1][i][j] = 1 + random_unit();
    for (int step = 0; step < STEPS; step++) {
        float (*from)[N] = plates[step & 1], (*to)[N] = plates[~step & 1];
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                to[i][j] = 0.2f * (from[i][j] + from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
    }
    mix_bytes(plates, sizeof plates);
}

static void mandelbrot(void) {
    for (int row = -300; row < 300; row++)
        for (int column = -600; column < 150; column++) {
            double x = 0, y = 0;
            int steps = 0;
            for (; steps < 200 && x * x + y * y < 4; steps++) {
                double next = x * x - y * y + column / 300.0;
                y = 2 * x * y + row / 300.0;
                x = next;
            }
            mix(steps + (int64_t)floor(fabs(x) * 1000));
        }
}

int main(void) {
    gravity();
    matrix_product();
    heat();
    mandelbrot();
    return report("floats");
}
