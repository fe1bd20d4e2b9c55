/* The one vector header. Kernels use GCC/Clang vector types and plain operators; the few
 * operations that need an intrinsic live here. The compiler's flags choose the width. */
#ifndef FW_SIMD_H
#define FW_SIMD_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define REGISTERS 32
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define REGISTERS 16
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 4
#define REGISTERS 16
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#define REGISTERS 32
#else
#error "fwcore needs x86-64 or aarch64"
#endif

#define BYTES (4 * LANES)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL_TWICE _Pragma("GCC unroll 2")
#ifdef __clang__
/* A count would make Clang unroll a function before its constants are known, and never again. */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

typedef float vfloat __attribute__((vector_size(BYTES)));
/* Unaligned and aliasing, so that any address can be loaded through a cast. */
typedef float loose_vfloat __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef int32_t vint __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef uint8_t vbyte __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef uint16_t vword __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef double vdouble __attribute__((vector_size(BYTES), aligned(1), may_alias));

#if LANES == 16
#define X86(name) _mm512_##name
#define EACH_LANE(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
typedef __m512i native_int;
#elif LANES == 8
#define X86(name) _mm256_##name
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
typedef __m256i native_int;
#else
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#ifdef __SSE2__
#define X86(name) _mm_##name
typedef __m128i native_int;
#endif
#endif

/* Stops the compiler from loading a value again at each use: the filters are bound by loads. */
#ifdef X86
#define IN_REGISTER(value) __asm__("" : "+v"(value))
#else
#define IN_REGISTER(value) (void)value
#endif

/* Lane i of the result is lane index(i) of a followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, index) __builtin_shufflevector(a, b, EACH_LANE(index))
#else
#define SHUFFLE(a, b, index) __builtin_shuffle(a, b, (vint){EACH_LANE(index)})
#endif
#define EVEN_LANES(i) (2 * i)
#define ODD_LANES(i) (2 * i + 1)
#define FIRST_ZIPPED(i) (i / 2 + i % 2 * LANES)
#define SECOND_ZIPPED(i) (FIRST_ZIPPED(i) + LANES / 2)
#define LANE_NUMBER(i) i
#define LANE_NUMBERS ((vint){EACH_LANE(LANE_NUMBER)})

INLINE vfloat load(const float *from) { return *(const loose_vfloat *)from; }
INLINE void store(float *to, vfloat value) { *(loose_vfloat *)to = value; }
INLINE vfloat splat(float value) { return value - (vfloat){0}; }
INLINE vfloat keep(vint mask, vfloat value) { return (vfloat)(mask & (vint)value); }
INLINE vfloat absolute(vfloat value) { return (vfloat)((vint)value & 0x7fffffff); }

/* The first `count` values, then zeros; never reads past them. */
INLINE vfloat load_some(const float *from, int64_t count) {
    if (count >= LANES)
        return load(from);
#if LANES == 16
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
#elif LANES == 8
    return _mm256_maskload_ps(from, (__m256i)(LANE_NUMBERS < (int32_t)count));
#else
    vfloat some = {0};
    memcpy(&some, from, (size_t)count * 4);
    return some;
#endif
}

INLINE void store_some(float *to, vfloat value, int64_t count) {
    if (count >= LANES)
        store(to, value);
    else
#if LANES == 16
        _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), value);
#else
        memcpy(to, &value, (size_t)count * 4);
#endif
}

/* Exchange the vectors of a square with its lanes. Each round of zipping moves one bit of the
 * vector's number into the lane's. */
INLINE void transpose(vfloat *square) {
    UNROLL
    for (int round = 1; round < LANES; round *= 2) {
        vfloat zipped[LANES];
        UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(square[i], square[i + LANES / 2], FIRST_ZIPPED);
            zipped[2 * i + 1] = SHUFFLE(square[i], square[i + LANES / 2], SECOND_ZIPPED);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = zipped[i];
    }
}

#ifdef X86
INLINE vfloat minimum(vfloat a, vfloat b) { return X86(min_ps)(a, b); }
INLINE vfloat maximum(vfloat a, vfloat b) { return X86(max_ps)(a, b); }
INLINE vfloat root(vfloat a) { return X86(sqrt_ps)(a); }
INLINE vint nearest(vfloat a) { return (vint)X86(cvtps_epi32)(a); }
INLINE vbyte darker(vbyte a, vbyte b) { return (vbyte)X86(min_epu8)((native_int)a, (native_int)b); }
INLINE vbyte lighter(vbyte a, vbyte b) {
    return (vbyte)X86(max_epu8)((native_int)a, (native_int)b);
}
#else
/* As on x86, a NaN in `a` gives b. */
INLINE vfloat minimum(vfloat a, vfloat b) { return vminnmq_f32(a, b); }
INLINE vfloat maximum(vfloat a, vfloat b) { return vmaxnmq_f32(a, b); }
INLINE vfloat root(vfloat a) { return vsqrtq_f32(a); }
INLINE vint nearest(vfloat a) { return vcvtnq_s32_f32(a); }
INLINE vbyte darker(vbyte a, vbyte b) { return vminq_u8(a, b); }
INLINE vbyte lighter(vbyte a, vbyte b) { return vmaxq_u8(a, b); }
#endif

/* a / b to a relative 2^-14. */
INLINE vfloat quotient(vfloat a, vfloat b) {
#if LANES == 16
    return a * _mm512_rcp14_ps(b);
#else
    return a / b;
#endif
}

/* sum + a * b, rounded alike wherever it is used. Compilers fuse the operators only in places. */
INLINE vfloat add_product(vfloat sum, vfloat a, vfloat b) {
#if LANES > 4
    return X86(fmadd_ps)(a, b, sum);
#elif defined(X86)
    return sum + a * b;
#else
    return vfmaq_f32(sum, a, b);
#endif
}

/* sum + a * quotient(a, b). With AVX2 the divider would set the pace, so callers take turns with
 * it: an odd turn refines an estimate by a Newton step instead. */
INLINE vfloat add_square_over(vfloat sum, vfloat a, vfloat b, int turn) {
#if LANES == 8
    if (turn % 2) {
        vfloat rough = a * _mm256_rcp_ps(b);
        return add_product(sum, rough, add_product(a + a, -b, rough));
    }
#endif
    (void)turn;
    return add_product(sum, a, quotient(a, b));
}

/* As good as root(a), from an estimate and a Newton step, for when the divider is kept busy. */
INLINE vfloat root_by_products(vfloat a) {
#if LANES == 16
    vfloat inverse = _mm512_rsqrt14_ps(a + FLT_MIN), estimate = a * inverse;
    return 0.5f * estimate * (3 - estimate * inverse);
#else
    return root(a);
#endif
}

/* sum + a.low * b.low + a.high * b.high, where each lane of a and b holds two int16. */
INLINE vint add_pair_products(vint sum, vint a, vint b) {
#if LANES == 16
    /* GCC 12 copies the accumulator around the intrinsic, which halves the rate. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif defined(X86)
    return sum + (vint)X86(madd_epi16)((native_int)a, (native_int)b);
#else
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum + vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

/* Four bytes from any address, in every lane. */
INLINE vint splat_quad(const uint8_t *from) {
    int32_t four;
    memcpy(&four, from, 4);
    return (vint){0} + four;
}

/* Add the products of a lane's four bytes. Those of `b` are signed, and those of `a` at most 127,
 * or 255 with UNSIGNED_QUADS. With WHOLE_QUADS a lane is one sum. Without, it is two int16 sums,
 * of two products each. */
#define UNSIGNED_QUADS (LANES == 16)
#ifdef __ARM_FEATURE_DOTPROD
#define WHOLE_QUADS 1
#else
#define WHOLE_QUADS UNSIGNED_QUADS
#endif
INLINE vint add_quad_products(vint sum, vint a, vint b) {
#if LANES == 16
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif LANES == 8
    /* With an intrinsic for the addition, GCC 12 copies each accumulator. */
    __asm__("vpaddw %1, %0, %0" : "+x"(sum) : "x"(_mm256_maddubs_epi16((__m256i)a, (__m256i)b)));
    return sum;
#elif defined(X86)
    vword even = (vword)_mm_srai_epi16((__m128i)((vword)b << 8), 8);
    vword odd = (vword)_mm_srai_epi16((__m128i)b, 8);
    return (vint)((vword)sum + ((vword)a & 255) * even + ((vword)a >> 8) * odd);
#elif WHOLE_QUADS
    return vdotq_s32(sum, (int8x16_t)a, (int8x16_t)b);
#else
    int8x16_t x = (int8x16_t)a, y = (int8x16_t)b;
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y));
    return (vint)((vword)sum + (vword)pairs);
#endif
}

/* LANES bytes from any address, one to a lane. */
INLINE vint widen_bytes(const uint8_t *from) {
#if LANES == 16
    return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
#elif LANES == 8
    return (vint)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
#elif defined(X86)
    __m128i zero = _mm_setzero_si128();
    return (vint)_mm_unpacklo_epi16(_mm_unpacklo_epi8((__m128i)splat_quad(from), zero), zero);
#else
    return (vint)vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8((uint8x16_t)splat_quad(from)))));
#endif
}

/* LANES bytes from any address, with each four of them repeated in four lanes. */
INLINE vint repeat_quads(const uint8_t *from) {
#if LANES == 16
    vint quads = (vint)_mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
#else
    vint quads = (vint)load_some((const float *)from, LANES / 4);
#endif
#define OWN_QUAD(i) (i / 4)
    return SHUFFLE(quads, quads, OWN_QUAD);
}

/* The lanes of four vectors in order, each clamped to a signed byte. */
INLINE vbyte narrow(vint a, vint b, vint c, vint d) {
#ifdef X86
    vint bytes = (vint)X86(packs_epi16)(X86(packs_epi32)((native_int)a, (native_int)b),
                                        X86(packs_epi32)((native_int)c, (native_int)d));
    /* Packing works within each 128 bits. */
#define PACKED_LANE(i) (i % (LANES / 4) * 4 + i / (LANES / 4))
    return (vbyte)SHUFFLE(bytes, bytes, PACKED_LANE);
#else
    int16x8_t first = vqmovn_high_s32(vqmovn_s32(a), b), second = vqmovn_high_s32(vqmovn_s32(c), d);
    return (vbyte)vqmovn_high_s16(vqmovn_s16(first), second);
#endif
}

/* The larger of each pair of lanes, read as unsigned. */
INLINE vint larger_unsigned(vint a, vint b) {
#if LANES > 4
    return (vint)X86(max_epu32)((native_int)a, (native_int)b);
#else
    vint above = (a ^ INT32_MIN) > (b ^ INT32_MIN);
    return (a & above) | (b & ~above);
#endif
}

INLINE vint clamp_ints(vint value, vint low, vint high) {
#if LANES > 4
    native_int raised = X86(max_epi32)((native_int)value, (native_int)low);
    return (vint)X86(min_epi32)(raised, (native_int)high);
#elif defined(X86)
    vint below = value<low, above = value> high;
    return (low & below) | (high & above) | (value & ~(below | above));
#else
    return vminq_s32(vmaxq_s32(value, low), high);
#endif
}

/* Bit i is set where a[i] <= b[i]. */
INLINE uint32_t at_most(vfloat a, vfloat b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((vfloat)(a <= b));
#else
    return (uint32_t)vaddvq_s32((a <= b) & (vint){1, 2, 4, 8});
#endif
}

/* Bit i is set where a[i] < b[i]. */
INLINE uint64_t bytes_below(vbyte a, vbyte b) {
#if LANES == 16
    return _mm512_cmplt_epu8_mask((__m512i)a, (__m512i)b);
#elif defined(X86)
    return (uint32_t)X86(movemask_epi8)((native_int)(a < b));
#else
    vbyte bits = (vbyte)(a < b) & (vbyte){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#endif
}

/* One half of a vector, in double precision. */
INLINE vdouble widen(vfloat value, int half) {
#if LANES == 16
    return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(value, 1) : _mm512_castps512_ps256(value));
#elif LANES == 8
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(value, 1) : _mm256_castps256_ps128(value));
#elif defined(X86)
    return _mm_cvtps_pd(half ? (vfloat)_mm_movehl_ps(value, value) : value);
#else
    return vcvt_f64_f32(half ? vget_high_f32(value) : vget_low_f32(value));
#endif
}

#define ACROSS_1(i) (i ^ 1)
#define ACROSS_2(i) (i ^ 2)
#define ACROSS_4(i) ((i ^ 4) % LANES)
#define ACROSS_8(i) ((i ^ 8) % LANES)

/* Lane i of the result is the sum of the lanes congruent to i modulo 4. */
INLINE vfloat sum_quads(vfloat value) {
    if (LANES > 8)
        value += SHUFFLE(value, value, ACROSS_8);
    if (LANES > 4)
        value += SHUFFLE(value, value, ACROSS_4);
    return value;
}

INLINE float sum_lanes(vfloat value) {
    value = sum_quads(value);
    return (value[0] + value[1]) + (value[2] + value[3]);
}

INLINE float largest_lane(vfloat value) {
    value = maximum(value, SHUFFLE(value, value, ACROSS_8));
    value = maximum(value, SHUFFLE(value, value, ACROSS_4));
    value = maximum(value, SHUFFLE(value, value, ACROSS_2));
    return maximum(value, SHUFFLE(value, value, ACROSS_1))[0];
}

INLINE double sum_doubles(vdouble value) {
    UNROLL
    for (int width = LANES / 4; width > 0; width /= 2) {
        UNROLL
        for (int i = 0; i < width; i++)
            value[i] += value[i + width];
    }
    return value[0];
}

INLINE int all_lanes(vint mask) {
    return at_most(keep(~mask, splat(1)), splat(0)) == (1u << LANES) - 1;
}

/* Whether every value is finite and at most `limit` in magnitude. */
INLINE int within(const float *values, int64_t count, float limit) {
    vint good = ~(vint){0};
    for (int64_t i = 0; i < count; i += LANES)
        good &= absolute(load_some(values + i, count - i)) <= limit;
    return all_lanes(good);
}

#endif
