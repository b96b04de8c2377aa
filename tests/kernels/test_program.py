"""The compiled pass against the primitives and the networks in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ceptron.base.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS
from ceptron.base.primitives import Affine, Lookup, Node, Rescale, cells_node, joined
from ceptron.kernels.program import Program


def compiled(node, width, **kind):
    program = Program(width, **kind)
    return program.finished(program.lines_of(node))


def graph(rng, width):
    """Every operation, on columns that lie far from zero."""
    cells, center = cells_node(np.arange(width)), np.full(width, 1.7e9)
    x = Node(Rescale(center, center, np.ones(width)), cells)
    soft = Node(Rescale(*rng.normal(size=(3, width)), 2.0), x)
    z = Node(Affine(rng.normal(size=(width, 21)), rng.normal(size=21)), soft)
    length = ((z * z).sum() + 1).apply("sqrt")
    edges = tuple(1.7e9 + np.sort(rng.normal(size=rng.integers(2, 40))) for _ in range(width))
    return joined(
        (z / length - 0.5).apply("minimum", x.max()).apply("maximum", -0.6),
        Node(Lookup(center, edges), cells),
        cells.apply("is_blank"),
        cells_node(0).apply("equals", 1.7e9 + np.arange(3)),
        (cells - 1.7e9).apply("sin").apply("fill", 0),  # which NumPy must compute
    )


@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("width", [1, 3, 37])
def test_a_graph_equals_numpy_for_any_rows_and_layout(rough, width, rng):
    cells = 1.7e9 + rng.normal(size=(150, width)).round(1)
    cells[rng.random(cells.shape) < 0.1] = np.nan
    node = graph(rng, width)
    program = compiled(node, width, rough=rough)
    found = program(cells)
    assert_allclose(found, node(cells), rtol=1e-4, atol=1e-5)
    assert_array_equal(program(np.asfortranarray(cells)), found)
    assert_array_equal(program(cells.astype(">f8")), found)
    for rows in (slice(0), slice(7, 8), slice(None, 64), slice(None, None, -2)):
        assert_allclose(program(cells[rows]), found[rows], rtol=0 if rough else 1e-6, atol=1e-7)


@pytest.mark.parametrize("activation", HIDDEN_ACTIVATIONS)
@pytest.mark.parametrize("n_functions", [1, 6, 37])
def test_curves_and_layers_equal_their_definitions(activation, n_functions, rng):
    counts = [2, 9, 4]
    positions = np.vstack([np.subtract(counts, 1), rng.random((70, 3)) * np.subtract(counts, 1)])
    table = rng.normal(size=(sum(counts), n_functions))
    weights, biases = rng.normal(size=(3 * n_functions, 5)) / 3, rng.normal(size=5)
    program = Program(3)
    curves = program.embed(program.lines_of(cells_node([0, 1, 2])), counts, table)
    program.finished(program.product(curves, weights, biases, activation))
    own = np.split(table, np.cumsum(counts)[:-1])
    expected = [
        np.interp(positions[:, at], np.arange(counts[at]), own[at][:, function])
        for function in range(n_functions)
        for at in range(3)
    ]
    expected = ACTIVATIONS[activation](np.transpose(expected) @ weights + biases)
    assert_allclose(program(positions), expected, atol=2e-5)


def test_shapes_are_checked_before_it_runs():
    program = compiled(cells_node([0, 4]), 5)
    for fault in (
        lambda: program(np.zeros((3, 4))),
        lambda: compiled(cells_node([0, 4]), 4),
        lambda: program.product(range(2), np.zeros((3, 1)), np.zeros(1)),
        lambda: program.embed(range(2), [2, 2], np.zeros((3, 1))),
    ):
        with pytest.raises(ValueError, match="not fit"):
            fault()
