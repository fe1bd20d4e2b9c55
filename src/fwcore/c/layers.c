/* Check a network's layers and pack them as network.h describes. */
#include "fwcore.h"
#include "network.h"
#include "scratch.h"
#include <string.h>

enum { MOST_LAYERS = 256, MOST_CHANNELS = 4096, MOST_QUADS = 8192, COARSEST = 256, WIDEST = 16 };
/* The sum of the weights' magnitudes for which all inputs span no more than 16 bits. */
enum { SPELL_WEIGHT = UINT16_MAX / BRIGHTEST };

static int between(int64_t value, int64_t least, int64_t most) {
    return least <= value && value <= most;
}

static int power_of_two(int64_t value, int64_t most) {
    return between(value, 1, most) && !(value & (value - 1));
}

static int can_pair(const fw_layer *layer, int64_t inputs) {
    if (!layer->source || layer->side != 3 || layer->stride != 1 || layer->dilation != 1)
        return 0;
    for (int64_t i = 0; i < layer->channels * inputs; i++) {
        const int8_t *taps = layer->weights + 9 * i;
        for (int x = 0; x < 3; x++) {
            if (abs(taps[x] + taps[6 + x]) + abs(taps[3 + x]) > BRIGHTEST)
                return 0;
        }
    }
    return 1;
}

/* Fill in stages[index] from its layer and the stages before it. Returns whether they fit. */
static int describe(const fw_layer *layer, stage *stages, int64_t index) {
    if (!between(layer->source, 0, index - 1) || !between(layer->skip, 0, index - 1) ||
        !between(layer->channels, 1, MOST_CHANNELS) || !between(layer->side, 1, WIDEST) ||
        !between(layer->dilation, 1, layer->source ? WIDEST : 1) ||
        !power_of_two(layer->stride, LONGEST_STRIDE))
        return 0;
    const stage *source = &stages[layer->source], *skip = &stages[layer->skip];
    int64_t level = source->level * layer->stride;
    int64_t quads = layer->source ? layer->side * layer->side * source->channels / QUAD
                                  : layer->side * divide_up(layer->side, QUAD) * source->channels;
    if (source->shuffle || level > COARSEST || quads > MOST_QUADS)
        return 0;
    if (layer->skip && (skip->shuffle || skip->channels != layer->channels ||
                        (skip->level != level && skip->level != 2 * level)))
        return 0;
    if (layer->shuffle && !power_of_two(layer->shuffle, lesser(level, BLOCK)))
        return 0;
    if (layer->channels % (layer->shuffle ? layer->shuffle * layer->shuffle : BLOCK))
        return 0;
    int paired = can_pair(layer, source->channels);
    stages[index] = (stage){
        .channels = layer->channels,
        .level = level,
        .source = layer->source,
        .skip = layer->skip,
        .side = layer->side,
        .stride = layer->stride,
        .dilation = layer->dilation,
        .padding = greater(layer->dilation * (layer->side - 1) + 2 - layer->stride, 0) / 2,
        .shuffle = layer->shuffle,
        .quads = quads,
        .paired = paired,
        .block_bytes = term_at(quads, paired ? TERMS : 0),
    };
    return 1;
}

/* Quads run by the filter's row, then by the input's block or plane, then along the row. */
static int pack_channel(const fw_layer *layer, int64_t inputs, int64_t channel, char *block) {
    int64_t side = layer->side, lane = channel % BLOCK;
    int64_t unit = layer->source ? BLOCK : 1, line_quads = divide_up(side * unit, QUAD);
    const int8_t *weight = layer->weights + channel * inputs * side * side;
    int good = 1;
    for (int64_t input = 0; input < inputs; input++) {
        for (int64_t y = 0; y < side; y++) {
            int64_t first_quad = (y * (inputs / unit) + input / unit) * line_quads;
            for (int64_t x = 0; x < side; x++, weight++) {
                int64_t byte = x * unit + input % unit;
                block[weights_at(first_quad + byte / QUAD) + lane * QUAD + byte % QUAD] = *weight;
                good &= *weight >= -BRIGHTEST;
            }
        }
    }
    int32_t bias = layer->bias[channel], multiplier = layer->multipliers[channel];
    int32_t gain = layer->skip ? layer->skip_gains[channel] : 0;
    if (!good || !between(bias, -(1 << 29), 1 << 29) || !between(multiplier, 1, 1 << 24) ||
        !between(gain, -INT16_MAX, INT16_MAX))
        return 0;
    block_head *head = (block_head *)block;
    head->bias[lane] = head->spell_bias[lane] = bias;
    head->multipliers[lane] = multiplier;
    head->high[lane] = ((BRIGHTEST + 1) << FW_RESCALE_SHIFT) / multiplier + 1;
    head->low[lane] = layer->shuffle ? -head->high[lane] : 0;
    head->skip_gains[lane] = gain;
    return 1;
}

/* Add a quad to the weight that each 16-bit sum bears. Returns whether they all can. */
static int bear(const int8_t *weights, int *borne) {
    int fits = 1;
    for (int pair = 0; pair < 2 * BLOCK; pair++) {
        borne[pair] += abs(weights[2 * pair]) + abs(weights[2 * pair + 1]);
        fits &= borne[pair] <= SPELL_WEIGHT;
    }
    return fits;
}

/* Each sum starts where the input that lowers it most would leave it at INT16_MIN. */
static void cut_spells(char *block, int64_t quads) {
    block_head *head = (block_head *)block;
    const int8_t *weights = (const int8_t *)block + weights_at(0);
    int16_t *starts = (int16_t *)(block + starts_at(quads));
    int32_t *stops = (int32_t *)(block + stops_at(quads));
    for (int32_t first = 0, stop = 0; first < quads; first = *stops++ = stop) {
        int borne[2 * BLOCK] = {0};
        while (stop < quads && bear(weights + stop * QUAD_WEIGHTS, borne))
            stop++;
        for (int pair = 0; pair < 2 * BLOCK; pair++) {
            int64_t start = INT16_MIN;
            for (int64_t quad = first; quad < stop; quad++) {
                const int8_t *two = weights + quad * QUAD_WEIGHTS + 2 * pair;
                start -= BRIGHTEST * (lesser(two[0], 0) + lesser(two[1], 0));
            }
            *starts++ = (int16_t)start;
            head->spell_bias[pair / 2] -= (int32_t)start;
        }
    }
}

static void mix_weights(char *block, int64_t quads) {
    static const int shares[TERMS][3] = {{1, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 1}};
    block_head *head = (block_head *)block;
    const int8_t *weights = (const int8_t *)block + weights_at(0);
    int64_t row_bytes = quads / 3 * QUAD_WEIGHTS;
    memcpy(head->term_bias[0], head->bias, sizeof head->bias);
    memcpy(head->term_bias[3], head->bias, sizeof head->bias);
    for (int term = 0; term < TERMS; term++) {
        int8_t *mixed = (int8_t *)block + term_at(quads, term);
        int lift = term == 1 ? 0 : LIFT;
        for (int64_t i = 0; i < row_bytes; i++) {
            int weight = 0;
            for (int row = 0; row < 3; row++)
                weight += shares[term][row] * weights[row * row_bytes + i];
            mixed[i] = (int8_t)weight;
            head->term_bias[term][i / QUAD % BLOCK] -= lift * weight;
        }
    }
}

fw_status fw_pack_network(const fw_layer *layers, int64_t count, int64_t planes, void *packed,
                          int64_t capacity, int64_t *size) {
    if (!between(count, 1, MOST_LAYERS) || !between(planes, 1, MOST_CHANNELS) ||
        (uintptr_t)packed % sizeof(int64_t))
        return FW_BAD_ARGUMENT;
    stage stages[MOST_LAYERS + 1] = {{.channels = planes, .level = 1}};
    int64_t stage_bytes = (count + 1) * (int64_t)sizeof(stage);
    *size = round_up(sizeof(packed_network) + stage_bytes, CACHE_LINE);
    for (int64_t i = 1; i <= count; i++) {
        if (!describe(&layers[i - 1], stages, i))
            return FW_BAD_ARGUMENT;
        stages[i].offset = *size;
        *size += divide_up(stages[i].channels, BLOCK) * stages[i].block_bytes;
    }
    if (*size > capacity)
        return FW_OK;
    packed_network *network = memset(packed, 0, (size_t)*size);
    network->count = count + 1;
    memcpy(network->stages, stages, (size_t)stage_bytes);
    for (int64_t i = 1; i <= count; i++) {
        const stage *made = &stages[i];
        for (int64_t first = 0; first < made->channels; first += BLOCK) {
            char *block = (char *)packed + made->offset + first / BLOCK * made->block_bytes;
            for (int64_t c = first; c < lesser(first + BLOCK, made->channels); c++) {
                if (!pack_channel(&layers[i - 1], stages[made->source].channels, c, block))
                    return FW_BAD_VALUE;
            }
            cut_spells(block, made->quads);
            if (made->paired)
                mix_weights(block, made->quads);
        }
    }
    return FW_OK;
}
