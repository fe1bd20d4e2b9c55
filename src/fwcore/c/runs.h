/* What the functions on runs require of their input. */
#ifndef FW_RUNS_H
#define FW_RUNS_H

#include "fwcore.h"
#include "scratch.h"

static inline int runs_are_ordered(const fw_run *runs, int64_t count) {
    int good = count >= 0 && count < INT32_MAX / 2;
    for (int64_t i = 0; i < count && good; i++) {
        fw_run run = runs[i], before = i ? runs[i - 1] : (fw_run){-1, 0, 0};
        good = (run.start >= 0) & (run.start < run.stop) & (run.row >= 0) & (run.row < INT32_MAX) &
               ((run.row > before.row) | ((run.row == before.row) & (run.start > before.stop)));
    }
    return good;
}

/* The first run after `first` that is not in `row`. */
static inline int64_t row_end(const fw_run *runs, int64_t first, int64_t count, int64_t row) {
    while (first < count && runs[first].row == row)
        first++;
    return first;
}

#endif
