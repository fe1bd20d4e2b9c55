/* This CPU's float32 multiply-add rate, in GFLOP/s, at the vector width that it is compiled for. */
#include "../src/fwcore/c/simd.h"
#include <stdio.h>
#include <time.h>

enum { CHAINS = 12, STEPS = 100000000 };

int main(int count, char **arguments) {
    (void)arguments;
    vfloat sums[CHAINS], factor = splat(0.5f * (float)count), total = {0};
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        sums[i] = splat((float)(i + count));
    clock_t start = clock();
    for (int step = 0; step < STEPS; step++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + factor;
    }
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        total += sums[i];
    printf("%f\n", 2e-9 * LANES * CHAINS * STEPS / seconds);
    return total[0] == 0;
}
