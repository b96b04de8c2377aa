import numpy as np
import pytest

from ceptron.preprocessing.encoder import Binned, Blanks, Encoder, Scaled


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 3, 37])
def test_compiled_encoders_equal_numpy(dtype, width, rng):
    cells = rng.normal(size=(300, width + 1)) * rng.choice(
        [1, 1, 1, 1e6, 1e30, np.nan], (300, width + 1)
    )
    cells, columns = cells.astype(dtype), np.arange(width) + 1
    knots = tuple(np.sort(rng.normal(size=rng.integers(2, 40))) for _ in columns)
    cells[0, 1:] = [own[len(own) // 2] for own in knots]
    scaled = [Scaled(columns, *rng.normal(size=(3, width)), softness) for softness in (0, 3)]
    encoder = Encoder((Binned(columns, rng.normal(size=width), knots), *scaled, Blanks(columns)))
    written = encoder.write(cells, np.empty((300, encoder.width), np.float32))
    assert written == pytest.approx(encoder(cells), rel=1e-6, abs=1e-6)
