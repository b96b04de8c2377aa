import numpy as np
import pytest

from ceptron.base.primitives import Lookup, Node, Rescale, cells_node
from ceptron.preprocessing.encoder import Encoder


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 3, 37])
def test_compiled_encoders_equal_numpy(dtype, width, rng):
    cells = rng.normal(size=(300, width + 1)) * rng.choice(
        [1, 1, 1, 1e6, 1e30, np.nan], (300, width + 1)
    )
    cells, columns = cells.astype(dtype), np.arange(width) + 1
    edges = tuple(np.sort(rng.normal(size=rng.integers(2, 40))) for _ in columns)
    cells[0, 1:] = [own[len(own) // 2] for own in edges]
    x = cells_node(columns)
    scaled = [Node(Rescale(*rng.normal(size=(3, width)), softness), x) for softness in (0, 3)]
    encoder = Encoder(Node(Lookup(rng.normal(size=width), edges), x), *scaled, x.apply("is_blank"))
    written = encoder.program(cells)
    assert written == pytest.approx(encoder(cells), rel=1e-6, abs=1e-6)
