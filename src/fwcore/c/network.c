/* Run a packed network over a window of an image.
 *
 * No map is ever whole. A front moves down the window, and each map is made as far ahead of the
 * front as its readers need, into a ring of rows that stays in cache. Rows carry their padding as
 * margins of zeros, and one more row of zeros stands for those above and below the map, so that
 * the convolution knows of no border. */
#include "convolve.h"
#include "kernels.h"
#include "scratch.h"

/* The front's step in rows of the image. A layer's weights serve several rows once fetched. */
enum { ADVANCE = 16, LONGEST_SIDE = INT32_MAX };
enum { ROWS, COLUMNS };

typedef struct {
    int64_t first, stop;
} span;

typedef struct {
    span wanted[2]; /* by its readers or the window, padding included */
    span made[2];   /* the part of that inside the map */
    int64_t lead;   /* row y is made once y * level <= front + lead */
    int64_t next_row;
    int64_t unit, lines;                /* a pixel's bytes in a line, and the lines of a row */
    int64_t margin, line_bytes, length; /* the ring has `length` rows, then the row of zeros */
    uint8_t *ring;
    uint8_t *out; /* an output layer's planes */
} map;

typedef struct {
    const packed_network *network;
    const uint8_t *image;
    int64_t size[2];
    map *maps;
    int64_t *offsets;
    uint8_t *mixtures;
} pass;

static int paired(const stage *layer) { return UNSIGNED_QUADS && layer->paired; }

static int empty(const span *spans) {
    return spans[ROWS].first >= spans[ROWS].stop || spans[COLUMNS].first >= spans[COLUMNS].stop;
}

static void include(span *wanted, int64_t first, int64_t stop) {
    int fresh = wanted->first >= wanted->stop;
    wanted->first = fresh ? first : lesser(wanted->first, first);
    wanted->stop = fresh ? stop : greater(wanted->stop, stop);
}

/* Work back from the outputs to the part of each map that the window needs, and to its lead. */
static void plan_spans(const pass *run, const span *window) {
    const stage *stages = run->network->stages;
    for (int64_t i = run->network->count - 1; i >= 0; i--) {
        const stage *layer = &stages[i];
        map *own = &run->maps[i], *source = &run->maps[layer->source];
        map *skip = &run->maps[layer->skip];
        for (int axis = 0; axis < 2 && layer->shuffle; axis++) {
            own->wanted[axis].first = divide_up(window[axis].first, layer->level);
            own->wanted[axis].stop = divide_up(window[axis].stop, layer->level);
        }
        if (empty(own->wanted))
            continue;
        for (int axis = 0; axis < 2; axis++) {
            /* From an even column, a tile's pixels pair off over those of an enlarged skip. */
            own->made[axis].first = greater(own->wanted[axis].first, 0) & (axis == ROWS ? ~0 : ~1);
            own->made[axis].stop =
                lesser(own->wanted[axis].stop, divide_up(run->size[axis], layer->level));
        }
        if (i == 0)
            break;
        int64_t after = layer->dilation * (layer->side - 1) - layer->padding;
        int enlarged = stages[layer->skip].level > layer->level;
        for (int axis = 0; axis < 2; axis++) {
            int64_t first = own->made[axis].first, last = own->made[axis].stop - 1;
            include(&source->wanted[axis], first * layer->stride - layer->padding,
                    last * layer->stride + after + 1);
            if (layer->skip)
                include(&skip->wanted[axis], first >> enlarged, (last >> enlarged) + 1);
        }
        int64_t lead = own->lead + paired(layer) * layer->level;
        source->lead = greater(source->lead, lead + after * stages[layer->source].level);
        if (layer->skip)
            skip->lead = greater(skip->lead, lead);
    }
}

/* Lengthen a map's ring for a reader that looks `above` rows up from where its own lead puts it. */
static void hold_rows(const pass *run, int64_t index, const map *reader, int64_t above) {
    map *held = &run->maps[index];
    const stage *layer = &run->network->stages[index];
    int64_t ahead = divide_up(ADVANCE + held->lead - reader->lead, layer->level) + paired(layer);
    int64_t rows = held->made[ROWS].stop - held->made[ROWS].first;
    held->length = greater(held->length, lesser(ahead + above, rows));
}

static int64_t ring_bytes(const map *own) {
    /* A reader's last tile may look past the last line. */
    int64_t slack = TILE_PIXELS * LONGEST_STRIDE * BLOCK;
    return empty(own->made) ? 0 : (own->length + 1) * own->lines * own->line_bytes + slack;
}

static void plan_rings(const pass *run) {
    for (int64_t i = 0; i < run->network->count; i++) {
        const stage *layer = &run->network->stages[i];
        map *own = &run->maps[i];
        if (empty(own->made))
            continue;
        span wanted = own->wanted[COLUMNS], made = own->made[COLUMNS];
        own->unit = i ? BLOCK : 1;
        own->lines = divide_up(layer->channels, own->unit);
        own->margin = round_up(greater(made.first - wanted.first, 0) * own->unit, CACHE_LINE);
        int64_t pixels = wanted.stop - made.first + TILE_PIXELS;
        own->line_bytes = own->margin + round_up(pixels * own->unit, CACHE_LINE);
        own->length = 1 + paired(layer);
        if (i)
            hold_rows(run, layer->source, own, layer->padding);
        if (layer->skip)
            hold_rows(run, layer->skip, own, 1);
    }
}

/* Where a pixel lies in the first line of its row. */
static uint8_t *locate(const map *own, int64_t y, int64_t x) {
    int inside = own->made[ROWS].first <= y && y < own->made[ROWS].stop;
    int64_t row = inside ? y % own->length : own->length;
    int64_t column = own->margin + (x - own->made[COLUMNS].first) * own->unit;
    return own->ring + row * own->lines * own->line_bytes + column;
}

static void read_row(const pass *run, int64_t y) {
    const map *own = &run->maps[0];
    int64_t first = own->made[COLUMNS].first, count = own->made[COLUMNS].stop - first;
    for (int64_t plane = 0; plane < own->lines; plane++) {
        const uint8_t *from =
            run->image + (plane * run->size[ROWS] + y) * run->size[COLUMNS] + first;
        uint8_t *to = locate(own, y, first) + plane * own->line_bytes;
        int64_t x = 0;
        for (; x + BYTES <= count; x += BYTES)
            *(vbyte *)(to + x) = *(const vbyte *)(from + x) >> 1;
        for (; x < count; x++)
            to[x] = from[x] >> 1;
    }
}

/* In the order in which layers.c packs the weights. */
static void find_quads(const stage *layer, const map *source, int64_t y, int64_t x,
                       int64_t *offsets) {
    int64_t top = y * layer->stride - layer->padding, left = x * layer->stride - layer->padding;
    for (int64_t row = 0; row < layer->side; row++) {
        int64_t start = locate(source, top + row * layer->dilation, left) - source->ring;
        for (int64_t line = 0; line < source->lines; line++, start += source->line_bytes) {
            for (int64_t byte = 0; byte < layer->side * source->unit; byte += QUAD)
                *offsets++ = start + byte / BLOCK * BLOCK * layer->dilation + byte % BLOCK;
        }
    }
}

static destination destination_of(const pass *run, int64_t index, int64_t y) {
    const stage *layer = &run->network->stages[index];
    const map *own = &run->maps[index], *skip = &run->maps[layer->skip];
    int64_t x = own->made[COLUMNS].first;
    int enlarged = run->network->stages[layer->skip].level > layer->level;
    return (destination){
        .out = locate(own, y, x),
        .skip = layer->skip ? locate(skip, y >> enlarged, x >> enlarged) : NULL,
        .line_bytes = own->line_bytes,
        .skip_line_bytes = skip->line_bytes,
        .enlarged = enlarged,
    };
}

/* Make row y, and the next with it if they pair. Returns how many rows that is. */
static int make_rows(const pass *run, int64_t index, int64_t y) {
    const stage *layer = &run->network->stages[index];
    const map *own = &run->maps[index], *source = &run->maps[layer->source];
    int64_t x = own->made[COLUMNS].first, pixels = own->made[COLUMNS].stop - x;
    destination row = destination_of(run, index, y);
    if (!paired(layer) || y + 1 == own->made[ROWS].stop) {
        find_quads(layer, source, y, x, run->offsets);
        convolve_row(run->network, layer, source->ring, run->offsets, pixels, row);
        return 1;
    }
    pair_input input = {
        .lines = source->lines, .line_bytes = source->line_bytes, .mixtures = run->mixtures};
    for (int i = 0; i < TERMS; i++)
        input.rows[i] = locate(source, y - 1 + i, x - 1);
    destination next = destination_of(run, index, y + 1);
    convolve_pair(run->network, layer, input, run->offsets, pixels, row, next);
    return 2;
}

/* A row's last tile runs into its margin. */
static void clear_margin(const map *own, int64_t y) {
    uint8_t *margin = locate(own, y, own->made[COLUMNS].stop);
    for (int64_t line = 0; line < own->lines; line++)
        memset(margin + line * own->line_bytes, 0, TILE_PIXELS * BLOCK);
}

/* Join `each` signed bytes of every pixel into a row of `count` logits. */
INLINE void join(const uint8_t *from, int each, int64_t count, uint8_t *to) {
    int64_t x = 0;
    for (; each == QUAD && x + BYTES <= count; x += BYTES) {
        const vint *four = (const vint *)(from + x * (BLOCK / QUAD));
        vint first = SHUFFLE(four[0], four[1], EVEN_LANES);
        vint second = SHUFFLE(four[2], four[3], EVEN_LANES);
        *(vbyte *)(to + x) = (vbyte)SHUFFLE(first, second, EVEN_LANES) ^ 128;
    }
    for (int64_t pixel = x / each; x + each <= count; x += each, pixel++) {
        uint8_t bytes[BLOCK];
        memcpy(bytes, from + pixel * BLOCK, (size_t)each);
        for (int i = 0; i < each; i++)
            to[x + i] = bytes[i] ^ 128;
    }
    for (; x < count; x++)
        to[x] = from[x / each * BLOCK + x % each] ^ 128;
}

static void write_row(const pass *run, int64_t index, int64_t y) {
    const stage *layer = &run->network->stages[index];
    const map *own = &run->maps[index];
    int64_t each = layer->shuffle;
    int64_t height = divide_up(run->size[ROWS] * each, layer->level);
    int64_t width = divide_up(run->size[COLUMNS] * each, layer->level);
    span columns = own->wanted[COLUMNS];
    int64_t count = lesser(columns.stop * each, width) - columns.first * each;
    const uint8_t *row = locate(own, y, columns.first);
    for (int64_t channel = 0; channel < layer->channels; channel += each) {
        int64_t plane = channel / (each * each), out_row = y * each + channel / each % each;
        if (out_row >= height)
            continue;
        const uint8_t *from = row + channel / BLOCK * own->line_bytes + channel % BLOCK;
        uint8_t *to = own->out + (plane * height + out_row) * width + columns.first * each;
        if (each == 1)
            join(from, 1, count, to);
        else if (each == 2)
            join(from, 2, count, to);
        else if (each == 4)
            join(from, 4, count, to);
        else if (each == 8)
            join(from, 8, count, to);
        else
            join(from, BLOCK, count, to);
    }
}

/* Make the rows of one map that the front calls for. */
static void catch_up(const pass *run, int64_t index, int64_t front) {
    const stage *layer = &run->network->stages[index];
    map *own = &run->maps[index];
    while (own->next_row < own->made[ROWS].stop &&
           own->next_row * layer->level <= front + own->lead) {
        if (index == 0) {
            read_row(run, own->next_row++);
            continue;
        }
        for (int rows = make_rows(run, index, own->next_row); rows; rows--, own->next_row++) {
            if (layer->shuffle)
                write_row(run, index, own->next_row);
            else
                clear_margin(own, own->next_row);
        }
    }
}

static void sweep(const pass *run, span rows) {
    const stage *stages = run->network->stages;
    int64_t front = rows.stop;
    for (int64_t i = 0; i < run->network->count; i++) {
        map *own = &run->maps[i];
        own->next_row = own->made[ROWS].first;
        if (!empty(own->made))
            front = lesser(front, own->next_row * stages[i].level - own->lead);
    }
    for (; front < rows.stop + ADVANCE; front += ADVANCE) {
        for (int64_t i = 0; i < run->network->count; i++)
            catch_up(run, i, front);
    }
}

fw_status TARGETED(run_network)(const void *packed, const uint8_t *image, int64_t height,
                                int64_t width, const fw_window *window, uint8_t *const *outputs) {
    fw_window part = window ? *window : (fw_window){0, 0, width, height};
    const span spans[2] = {{part.top, part.bottom}, {part.left, part.right}};
    if (height > LONGEST_SIDE || width > LONGEST_SIDE || empty(spans) || part.top < 0 ||
        part.left < 0 || part.bottom > height || part.right > width)
        return FW_BAD_ARGUMENT;
    const packed_network *network = packed;
    pass run = {.network = network, .image = image, .size = {height, width}};
    run.maps = calloc((size_t)network->count, sizeof(map));
    if (!run.maps)
        return FW_NO_MEMORY;
    plan_spans(&run, spans);
    plan_rings(&run);
    int64_t bytes[3] = {0};
    for (int64_t i = 0; i < network->count; i++) {
        bytes[0] = greater(bytes[0], network->stages[i].quads * (int64_t)sizeof(int64_t));
        bytes[1] += ring_bytes(&run.maps[i]);
        bytes[2] = greater(bytes[2], TERMS * run.maps[i].lines * STRETCH_BYTES);
    }
    void *arrays[3], *block = carve(3, bytes, arrays);
    if (block) {
        run.offsets = arrays[0];
        run.mixtures = memset(arrays[2], 0, (size_t)bytes[2]);
        uint8_t *ring = memset(arrays[1], 0, (size_t)bytes[1]);
        for (int64_t i = 0; i < network->count; i++) {
            run.maps[i].ring = ring;
            run.maps[i].out = network->stages[i].shuffle ? *outputs++ : NULL;
            ring += ring_bytes(&run.maps[i]);
        }
        sweep(&run, spans[ROWS]);
    }
    fw_status status = block ? FW_OK : FW_NO_MEMORY;
    free(block);
    free(run.maps);
    return status;
}
