"""The activations and losses by name. A name's position is its code in the kernels."""

ACTIVATIONS = ("identity", "relu", "tanh", "logistic", "squareplus", "silu", "softmax", "exp")
HIDDEN_ACTIVATIONS = ("relu", "tanh", "logistic", "identity", "squareplus", "silu")
OUTPUT_ACTIVATIONS = ("softmax", "logistic", "tanh", "exp", "identity")

# Each loss with the outputs that it is defined on.
LOSSES = {
    "log_loss": ("softmax", "logistic", "tanh"),
    "squared_error": OUTPUT_ACTIVATIONS,
    "absolute_error": OUTPUT_ACTIVATIONS,
    "huber": OUTPUT_ACTIVATIONS,
    "poisson": ("exp",),
}

# The exponential output stops rising here, so that its squared error still fits in float32.
EXP_CEILING = 30.0
