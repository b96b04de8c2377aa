"""The primitives have moved to `ceptron.base.primitives`."""

from ceptron.base.primitives import *  # noqa: F403
