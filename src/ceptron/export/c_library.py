"""The C that an exported model may use.

In a template, `$T` is float or double, `$U` is the type of the results, and `$f` is the suffix of a
literal or of a function of <math.h>.
"""

from ceptron.base.limits import SOFT_LIMIT
from ceptron.preprocessing.primitives import LARGEST

# The element-wise functions that are not `INFIX`, of x and perhaps y.
EXPRESSIONS = {
    "maximum": "y > x ? y : x",
    "minimum": "y < x ? y : x",
    "fmod": "fmod$f(x, y)",
    "sqrt": "sqrt$f(x)",
    "exp": "exp$f(x)",
    "log": "log$f(x)",
    "sin": "($T)sinf((float)x)",
    "equals": "x >= y && x <= y ? 1.0$f : 0.0$f",
    "is_blank": "isnan(x) ? 1.0$f : 0.0$f",
    "fill": "isnan(x) ? y : x",
    "blank_if": "x >= y && x <= y ? ($T)NAN : x",
    "relu": "x > 0 ? x : 0",
    "tanh": "tanh$f(x)",
    "logistic": "1 / (1 + exp$f(x < -80 ? 80 : -x))",
    "silu": "x < -80 ? 0 : x / (1 + exp$f(-x))",
    "squareplus": "(x > 0 ? x : 0) + 0.25$f / (fabs$f(x) + sqrt$f(x * x + 0.5$f))",
}

RESCALE = f"""
/* terms: the value for a blank, the centre and the scale */
static $T $name($T x, const $T *terms, $T softness)
{{
    const $T limit = softness > 0 ? {SOFT_LIMIT:g}$f : {LARGEST}$f;
    $T u = (x - terms[1]) * terms[2];
    if (isnan(u)) u = (terms[0] - terms[1]) * terms[2];
    u = u > limit ? limit : u < -limit ? -limit : u;
    return softness > 0 ? u / sqrt$f(1 + (u / softness) * (u / softness)) : u;
}}"""

AFFINE = """
/* terms: for each output, its offset and then its coefficients */
static void $name(const $T *in, int inputs, $U *out, int outputs, const $T *terms)
{
    for (int j = 0; j < outputs; j++) {
        $T sum = *terms++;
        for (int i = 0; i < inputs; i++) sum += *terms++ * in[i];
        out[j] = ($U)sum;
    }
}"""

FILTER = """
/* For each output, `places` has its first input and the row of `kernels` that it uses. */
static void $name(const $T *in, int inputs, $U *out, int outputs, int window,
    const int *places, const $T *kernels)
{
    (void)inputs;
    for (int j = 0; j < outputs; j++, places += 2) {
        $T sum = 0;
        for (int i = 0; i < window; i++) sum += kernels[places[1] * window + i] * in[places[0] + i];
        out[j] = ($U)sum;
    }
}"""

LOOKUP = """
/* For each input, `edges` has its value for a blank and then its rising bin edges,
   and `table` has a row of `units` values at each edge. */
static void $name(const $T *in, int inputs, $U *out, int units,
    const int *counts, const $T *edges, const float *table)
{
    for (int i = 0; i < inputs; edges += counts[i], table += counts[i++] * units) {
        const $T x = isnan(in[i]) ? *edges : in[i];
        int low = 0, high = counts[i] - 1;
        edges++;
        while (high - low > 1) {
            const int middle = (low + high) / 2;
            if (edges[middle] <= x) low = middle; else high = middle;
        }
        const $T part = (x - edges[low]) / (edges[high] - edges[low]);
        const float within = part < 0 ? 0.0f : part > 1 ? 1.0f : (float)part;
        const float *row = table + low * units;
        for (int j = 0; j < units; j++) *out++ = ($U)(row[j] + within * (row[j + units] - row[j]));
    }
}"""
