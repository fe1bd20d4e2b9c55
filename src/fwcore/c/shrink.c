/* Shrink a grey image by the mean of each box. A row of boxes is summed down its columns first, in
 * 16 bits, so that every pixel is read once and in order. */
#include "kernels.h"
#include "scratch.h"
#include "simd.h"

enum { LARGEST_FACTOR = 16, BOXES = 512 /* at a time, so that their sums stay in cache */ };

INLINE void average_boxes(const uint8_t *restrict pixels, int64_t width, int rows, int columns,
                          int64_t count, uint8_t flip, uint8_t *restrict out) {
    uint16_t sums[BOXES * LARGEST_FACTOR];
    for (int64_t x = 0; x < count * columns; x++)
        sums[x] = pixels[x];
    for (int y = 1; y < rows; y++) {
        for (int64_t x = 0; x < count * columns; x++)
            sums[x] += pixels[y * width + x];
    }
    uint16_t area = (uint16_t)(rows * columns);
    for (int64_t box = 0; box < count; box++) {
        uint16_t sum = area / 2;
        for (int x = 0; x < columns; x++)
            sum += sums[box * columns + x];
        out[box] = (uint8_t)(sum / area) ^ flip;
    }
}

/* Small boxes are many, and the compiler vectorises across them only if it knows their size. */
static void average_by_size(const uint8_t *pixels, int64_t width, int rows, int columns,
                            int64_t count, uint8_t flip, uint8_t *out) {
    if (rows == 1 && columns == 1)
        average_boxes(pixels, width, 1, 1, count, flip, out);
    else if (rows == 2 && columns == 2)
        average_boxes(pixels, width, 2, 2, count, flip, out);
    else if (rows == 3 && columns == 3)
        average_boxes(pixels, width, 3, 3, count, flip, out);
    else if (rows == 4 && columns == 4)
        average_boxes(pixels, width, 4, 4, count, flip, out);
    else
        average_boxes(pixels, width, rows, columns, count, flip, out);
}

fw_status TARGETED(shrink)(const uint8_t *pixels, int64_t height, int64_t width, int factor,
                           int invert, uint8_t *out) {
    if (height < 1 || width < 1 || factor < 1 || factor > LARGEST_FACTOR)
        return FW_BAD_ARGUMENT;
    for (int64_t y = 0; y < height; y += factor) {
        int rows = (int)lesser(factor, height - y);
        for (int64_t x = 0; x < width;) {
            int columns = (int)lesser(factor, width - x);
            int64_t count = lesser((width - x) / columns, BOXES);
            average_by_size(pixels + y * width + x, width, rows, columns, count, invert ? 255 : 0,
                            out);
            x += count * columns;
            out += count;
        }
    }
    return FW_OK;
}
