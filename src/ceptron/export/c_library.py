"""The C functions that an exported model may call.

`$p` is the model's prefix, and `$real` is float or double.
"""

from ceptron.base.units import EXP_CEILING
from ceptron.export.precision import SOFT_LIMIT
from ceptron.model.target import FLOOR
from ceptron.preprocessing.encoder import LARGEST

_ELEMENTWISE = {
    "relu": "z > 0.0f ? z : 0.0f",
    "tanh": "tanhf(z)",
    "logistic": "1.0f / (1.0f + expf(z < -80.0f ? 80.0f : -z))",
    "silu": "z < -80.0f ? 0.0f : z / (1.0f + expf(-z))",
    "squareplus": "(z > 0.0f ? z : 0.0f) + 0.25f / (fabsf(z) + sqrtf(z * z + 0.5f))",
    "exp": f"expf(z < {EXP_CEILING}f ? z : {EXP_CEILING}f)",
}

FUNCTIONS = {
    "scaled": f"""
/* terms: the value for a blank, the centre and the scale */
static $real ${{p}}_scaled($real x, const $real *terms, $real softness)
{{
    const $real limit = softness > 0 ? {SOFT_LIMIT}$f : {LARGEST}$f;
    $real u = (x - terms[1]) * terms[2];
    if (isnan(u)) u = (terms[0] - terms[1]) * terms[2];
    u = u > limit ? limit : u < -limit ? -limit : u;
    return softness > 0 ? u / sqrt$f(1 + (u / softness) * (u / softness)) : u;
}}""",
    "project": """
/* terms: for each output, its offset and then its coefficients */
static void ${p}_project(const $real *in, int inputs, float *out, int outputs, const $real *terms)
{
    for (int j = 0; j < outputs; j++) {
        $real sum = *terms++;
        for (int i = 0; i < inputs; i++) sum += *terms++ * in[i];
        out[j] = ${narrow}sum;
    }
}""",
    "position": """
/* Where x lies among rising knots: 2.5 is halfway from the third to the fourth. */
static float ${p}_position($real x, $real blank, const $real *knots, int count)
{
    int low = 0, high = count - 1;
    if (isnan(x)) x = blank;
    if (x <= knots[low]) return 0.0f;
    if (x >= knots[high]) return (float)high;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (knots[middle] <= x) low = middle; else high = middle;
    }
    return (float)low + ${narrow}((x - knots[low]) / (knots[high] - knots[low]));
}""",
    "cycle": """
static void ${p}_cycle(double seconds, double period, float *out)
{
    const float angle =
        isnan(seconds) ? 0.0f : (float)(fmod(seconds, period) / period * 6.283185307179586);
    out[0] = sinf(angle);
    out[1] = isnan(seconds) ? 0.0f : cosf(angle);
}""",
    "curves": """
/* Each of the first `count` inputs is a position in its own table of `units` columns. */
static void ${p}_curves(const float *in, int inputs, float *out, int count, int units,
                        const int *knots, const float *table)
{
    for (int i = 0; i < count; table += knots[i++] * units) {
        const int bin = (int)in[i] < knots[i] - 2 ? (int)in[i] : knots[i] - 2;
        const float *low = table + bin * units;
        for (int j = 0; j < units; j++)
            *out++ = low[j] + (in[i] - (float)bin) * (low[j + units] - low[j]);
    }
    for (int i = count; i < inputs; i++) *out++ = in[i];
}""",
    "layer": """
/* weights: for each unit, its bias and then its weights */
static void ${p}_layer(const float *in, int inputs, float *out, int units, const float *weights)
{
    for (int j = 0; j < units; j++) {
        float sum = *weights++;
        for (int i = 0; i < inputs; i++) sum += *weights++ * in[i];
        out[j] = sum;
    }
}""",
    "softmax": """
static void ${p}_softmax(float *values, int count)
{
    float top = values[0], sum = 0.0f;
    for (int j = 1; j < count; j++) if (values[j] > top) top = values[j];
    for (int j = 0; j < count; j++) sum += values[j] = expf(values[j] - top);
    for (int j = 0; j < count; j++) values[j] /= sum;
}""",
    "normalise": f"""
/* Outputs at or below zero keep their order, so the largest output always wins. */
static void ${{p}}_normalise(float *values, int count)
{{
    float sum = 0.0f;
    for (int j = 0; j < count; j++) {{
        const float least = {FLOOR}f / (values[j] < 0.0f ? 1.0f - values[j] : 1.0f);
        sum += values[j] = values[j] > least ? values[j] : least;
    }}
    for (int j = 0; j < count; j++) values[j] /= sum;
}}""",
} | {
    name: f"""
static void ${{p}}_{name}(float *values, int count)
{{
    for (int j = 0; j < count; j++) {{
        const float z = values[j];
        values[j] = {expression};
    }}
}}"""
    for name, expression in _ELEMENTWISE.items()
}
