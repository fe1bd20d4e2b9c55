/* Choose a table by what the CPU has and the operating system saves. */
#include "fwcore.h"
#include <string.h>

enum { MAX_TABLES = 3 };

#ifdef __aarch64__
extern const fw_kernels fw_table_neon;

static int usable_tables(const fw_kernels **tables) {
    tables[0] = &fw_table_neon;
    return 1;
}
#else
#include <cpuid.h>

extern const fw_kernels fw_table_baseline, fw_table_avx2, fw_table_avx512;

static int has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* Slowest first. CPUID is read directly, as __builtin_cpu_supports does not link everywhere. */
static int usable_tables(const fw_kernels **tables) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 };
    unsigned a, b, c, d, saved;
    tables[0] = &fw_table_baseline;
    tables[1] = &fw_table_avx2;
    tables[2] = &fw_table_avx512;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT))
        return 1;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has(saved, YMM_STATE) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !has(b, bit_AVX2 | bit_BMI | bit_BMI2))
        return 1;
    unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    return has(saved, ZMM_STATE) && has(b, avx512) && has(c, bit_AVX512VNNI) ? 3 : 2;
}
#endif

const fw_kernels *fw_select(const char *target) {
    const fw_kernels *tables[MAX_TABLES];
    for (int i = usable_tables(tables) - 1; i >= 0; i--) {
        if (!target || strcmp(target, tables[i]->target) == 0)
            return tables[i];
    }
    return NULL;
}
