"""The C that an exported model may use.

In a template, `$T` is float or double, `$U` is the type of the results, and `$f` is the suffix of a
literal or of a function of <math.h>. `$blank` tells whether a `$T` is NaN, and `$P` is the prefix
of the model's names. Tables are read only through the macros of `PRELUDE`.
"""

from typing import NamedTuple

from ceptron.base.limits import SOFT_LIMIT
from ceptron.base.primitives import LARGEST, TINY


class Helper(NamedTuple):
    """A static function, with what the estimate of its flash needs to know."""

    name: str
    template: str
    statements: int  # a loop's head counts as two
    links: str = ""  # a function of the maths library


PRELUDE = """
#include <math.h>
#include <stdint.h>

/* On AVR, tables stay in flash, which needs instructions of its own to read. */
#ifndef CEPTRON_FLASH
#ifdef __AVR__
#include <avr/pgmspace.h>
#define CEPTRON_FLASH PROGMEM
#define CEPTRON_float(p) pgm_read_float(p)
#define CEPTRON_int(p) ((int)pgm_read_word(p))
#define CEPTRON_short(p) ((int16_t)pgm_read_word(p))
#define CEPTRON_byte(p) ((signed char)pgm_read_byte(p))
#else
#define CEPTRON_FLASH
#define CEPTRON_float(p) (*(p))
#define CEPTRON_int(p) (*(p))
#define CEPTRON_short(p) (*(p))
#define CEPTRON_byte(p) (*(p))
#endif
#define CEPTRON_double(p) (*(p))
#ifdef __GNUC__
#define CEPTRON_APART __attribute__((noinline)) /* so that it takes the stack only while it runs */
#else
#define CEPTRON_APART
#endif
#endif"""

NEEDS_DOUBLE = """
#if defined(__AVR__) || (defined(__DBL_MANT_DIG__) && __DBL_MANT_DIG__ < 53)
#error "This model needs a 64-bit double, for dates or for values that float would blur, and this chip has none. Train it without those columns, or subtract their offset first."
#endif"""  # noqa: E501

TOO_LARGE = """
#ifdef __AVR__
#error "On AVR, tables must lie in the first 64 kB of flash. Distill the model to fewer bytes."
#endif"""

# With -Ofast, a compiler may assume that nothing is NaN, and reorder sums that must not be.
EXACT_MATHS = """
#if defined(__clang__) || defined(_MSC_VER)
#pragma float_control(precise, on, push)
#elif defined(__GNUC__) && (defined(__FAST_MATH__) || __FINITE_MATH_ONLY__)
#pragma GCC push_options
#pragma GCC optimize("no-fast-math")
#endif"""
USUAL_MATHS = """
#if defined(__clang__) || defined(_MSC_VER)
#pragma float_control(pop)
#elif defined(__GNUC__) && (defined(__FAST_MATH__) || __FINITE_MATH_ONLY__)
#pragma GCC pop_options
#endif"""

BLANK = Helper("blank", """
/* By its bits, which no option of the compiler can reason away. */
static int $name($T x)
{
    volatile union { $T value; $Bits bits; } both;
    both.value = x;
    return (both.bits & $magnitude) > $infinity;
}""", statements=5)  # fmt: skip
BITS = {
    "float": {"Bits": "uint32_t", "magnitude": "0x7fffffffUL", "infinity": "0x7f800000UL"},
    "double": {
        "Bits": "uint64_t",
        "magnitude": "0x7fffffffffffffffULL",
        "infinity": "0x7ff0000000000000ULL",
    },
}

# The element-wise functions that are not `INFIX`, of x and perhaps y, each with what it links.
EXPRESSIONS = {
    "maximum": ("y > x ? y : x", ""),
    "minimum": ("y < x ? y : x", ""),
    "fmod": ("fmod$f(x, y)", "fmod"),
    "ratio": (f"x / (y > {TINY}$f ? y : {TINY}$f)", ""),
    "abs": ("fabs$f(x)", ""),
    "sqrt": ("sqrt$f(x)", "sqrt"),
    "exp": ("exp$f(x)", "exp"),
    "log": ("log$f(x)", "log"),
    "sin": ("($T)sinf((float)x)", "sin"),
    "equals": ("!$blank(x) && x >= y && x <= y ? 1.0$f : 0.0$f", ""),
    "is_blank": ("$blank(x) ? 1.0$f : 0.0$f", ""),
    "fill": ("$blank(x) ? y : x", ""),
    "blank_if": ("!$blank(y) && x >= y && x <= y ? ($T)NAN : x", ""),
    "relu": ("x > 0 ? x : 0", ""),
    "tanh": ("tanh$f(x)", "tanh"),
    "logistic": ("1 / (1 + exp$f(x < -80 ? 80 : -x))", "exp"),
    "silu": ("x < -80 ? 0 : x / (1 + exp$f(-x))", "exp"),
    "squareplus": ("(x > 0 ? x : 0) + 0.25$f / (fabs$f(x) + sqrt$f(x * x + 0.5$f))", "sqrt"),
}
APART = {"ratio"}  # those that GCC would copy into each of many callers
START = {"add": 0.0, "maximum": -3e38}  # of a reduction; the second is about the least float

RESCALE = Helper("rescale", f"""
/* terms: the value for a blank, the centre and the scale */
static $T $name($T x, const $T *terms, $T softness)
{{
    const $T limit = softness > 0 ? {SOFT_LIMIT:g}$f : {LARGEST}$f;
    const $T center = CEPTRON_$T(terms + 1), scale = CEPTRON_$T(terms + 2);
    $T u = (x - center) * scale;
    if ($blank(u)) u = (CEPTRON_$T(terms) - center) * scale;
    u = u > limit ? limit : u < -limit ? -limit : u;
    return softness > 0 ? u / sqrt$f(1 + (u / softness) * (u / softness)) : u;
}}""", statements=6, links="sqrt")  # fmt: skip

ACCUMULATE = Helper("accumulate", """
/* One input's part in each output. */
static void $name($T *out, int outputs, $T x, const $T *weights)
{
    for (int j = 0; j < outputs; j++) out[j] += x * CEPTRON_$T(weights + j);
}""", statements=3)  # fmt: skip

ACCUMULATE_BYTES = Helper("accumulate8", """
/* The same with 8-bit weights, whose unit is in x. */
static void $name($T *out, int outputs, $T x, const signed char *weights)
{
    for (int j = 0; j < outputs; j++) out[j] += x * ($T)CEPTRON_byte(weights + j);
}""", statements=3)  # fmt: skip

FILTER = Helper("filter", """
/* For each output, `places` has its first input and the row of `kernels` that it uses. */
static void $name(const $T *in, int inputs, $U *out, int outputs, int window,
    const int *places, const $T *kernels)
{
    (void)inputs;
    for (int j = 0; j < outputs; j++, places += 2) {
        const $T *x = in + CEPTRON_int(places);
        const $T *kernel = kernels + CEPTRON_int(places + 1) * window;
        $T sum = 0;
        for (int i = 0; i < window; i++) sum += CEPTRON_$T(kernel + i) * x[i];
        out[j] = ($U)sum;
    }
}""", statements=10)  # fmt: skip

LOOKUP = Helper("lookup", """
/* For each input, `edges` has its value for a blank and then its rising bin edges,
   and `table` has a row of `units` values at each edge. */
static void $name(const $T *in, int inputs, $U *out, int units,
    const int *counts, const $T *edges, const float *table)
{
    for (int i = 0; i < inputs; i++) {
        const $T x = $blank(in[i]) ? CEPTRON_$T(edges) : in[i];
        const int count = CEPTRON_int(counts + i);
        int low = 0, high = count - 1;
        edges++;
        while (high - low > 1) {
            const int middle = (low + high) / 2;
            if (CEPTRON_$T(edges + middle) <= x) low = middle; else high = middle;
        }
        const $T start = CEPTRON_$T(edges + low);
        const $T part = (x - start) / (CEPTRON_$T(edges + high) - start);
        const float within = part < 0 ? 0.0f : part > 1 ? 1.0f : (float)part;
        const float *row = table + low * units;
        for (int j = 0; j < units; j++) {
            const float below = CEPTRON_float(row + j);
            *out++ = ($U)(below + within * (CEPTRON_float(row + j + units) - below));
        }
        edges += count;
        table += count * units;
    }
}""", statements=19)  # fmt: skip
