/* Describe three striped textures and find which of the first two the third is like. */
#include <fwcore.h>
#include <stdio.h>

enum { SIDE = 64, FEATURES = 120 };

int main(void) {
    static float images[3][SIDE][SIDE], features[3][FEATURES];
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            images[0][y][x] = y % 4 < 2 && x < 40;
            images[1][y][x] = x % 4 < 2 && y < 40;
            images[2][y][x] = x % 4 >= 2 && y > 20;
        }
    }
    const fw_kernels *kernels = fw_select(NULL);
    const fw_bank bank = {(const double[]){2.8, 4.2, 5.6}, 3, 8, 0.56};
    double distance;
    int64_t index;
    if (kernels->gabor((float *)images, 3, SIDE, SIDE, &bank, FW_MOMENTS, 0.25, 0, 1,
                       (float *)features) != FW_OK ||
        kernels->knn(features[2], 1, (float *)features, 2, FEATURES, FW_CHI2, NULL, 1, &distance,
                     &index) != FW_OK)
        return 2;
    printf("%s: nearest is %d, at %.3f\n", kernels->target, (int)index, distance);
    return index != 1;
}
