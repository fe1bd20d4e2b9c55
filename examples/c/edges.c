/* Run a network of two layers that finds where a page turns lighter from one row to the next. */
#include <fwcore.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEIGHT = 21, WIDTH = 37, CHANNELS = 16, EDGE = 10 };

int main(void) {
    static uint8_t page[HEIGHT][WIDTH], logits[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            page[y][x] = y < EDGE ? 0 : 200;
    }
    /* The first layer copies the page to a channel. The second takes from it the row above. */
    static const int8_t copy[CHANNELS] = {1};
    static const int8_t difference[CHANNELS][3][3] = {{{0, -1, 0}, {0, 1, 0}, {0, 0, 0}}};
    int32_t zeros[CHANNELS] = {0}, ones[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++)
        ones[channel] = 1 << FW_RESCALE_SHIFT;
    const fw_layer layers[] = {
        {copy, zeros, ones, .channels = CHANNELS, .side = 1, .stride = 1, .dilation = 1},
        {(const int8_t *)difference, zeros, ones, .channels = 1, .side = 3, .stride = 1,
         .dilation = 1, .source = 1, .shuffle = 1},
    };

    int64_t size;
    if (fw_pack_network(layers, 2, 1, NULL, 0, &size) != FW_OK)
        return 2;
    void *network = malloc((size_t)size);
    const fw_kernels *kernels = fw_select(NULL);
    uint8_t *const outputs[] = {(uint8_t *)logits};
    int failed =
        !network || fw_pack_network(layers, 2, 1, network, size, &size) != FW_OK ||
        kernels->run_network(network, (uint8_t *)page, HEIGHT, WIDTH, NULL, outputs) != FW_OK;
    free(network);
    if (failed)
        return 2;

    /* The network sees half of each pixel's value, and its logits are offset by 128. */
    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            wrong += logits[y][x] != (y == EDGE ? 228 : 128);
    }
    printf("%s: the edge has a logit of %d\n", kernels->target, logits[EDGE][0] - 128);
    return wrong != 0;
}
