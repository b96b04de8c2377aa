from dataclasses import replace

import numpy as np
import pytest
import twin
from numpy.testing import assert_allclose, assert_array_equal

from ceptron.base.activations import HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.losses import LOSSES, Loss
from ceptron.kernels import engine as engine_module
from ceptron.kernels.engine import Engine, shuffled
from ceptron.kernels.optimiser import Optimiser, Pairs
from ceptron.model.engines import engine_for
from ceptron.model.network import Embedding
from ceptron.parallel.threads import working

PAIRS = [
    (name, output)
    for name, loss in {**LOSSES, "injected": Loss()}.items()
    for output in loss.outputs
]


def engine_of(network, loss="squared_error", **options):
    engine = Engine(network.sizes, network.activations, loss, **options)
    engine.write(network.flat())
    return engine


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("hidden", HIDDEN_ACTIVATIONS)
@pytest.mark.parametrize(("loss", "output"), PAIRS)
def test_gradient_matches_finite_differences(rng, hidden, loss, output):
    network = twin.random_network(rng, (5, 9, 7, 3), (hidden, hidden, output), scale=0.7)
    x, weights = normal(rng, 37, 5), rng.random(37) * 2
    t = rng.dirichlet(np.ones(3), 37) * (3 if loss in ("huber", "poisson") else 1)
    if output != "softmax":
        t[rng.random(t.shape) < 0.2] = np.nan
    value, gradient = engine_of(network, loss, chunk=16).gradient([Block.of(x, t, weights)])
    assert value == pytest.approx(twin.mean_loss(network, x, t, loss, weights), rel=1e-5, abs=1e-6)
    assert_allclose(gradient, twin.gradient(network, x, t, loss, weights), rtol=1e-4, atol=5e-6)


@pytest.mark.parametrize(
    ("loss", "parameter"), [("huber", 0.2), ("huber", 1.7), ("quantile", 0.1), ("quantile", 0.85)]
)
@pytest.mark.parametrize("output", OUTPUT_ACTIVATIONS)
def test_a_loss_follows_its_parameter(rng, loss, parameter, output):
    network = twin.random_network(rng, (5, 7, 3), ("tanh", output))
    x, t, sample_weight = normal(rng, 37, 5), 2 * normal(rng, 37, 3), rng.random(37)
    engine = engine_of(network, loss, loss_parameter=parameter)
    value, gradient = engine.gradient([Block.of(x, t, sample_weight)])
    arguments = network, x, t, loss, sample_weight, parameter
    assert value == pytest.approx(twin.mean_loss(*arguments), rel=1e-5)
    assert_allclose(gradient, twin.gradient(*arguments), rtol=1e-4, atol=5e-6)


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_is_right_and_stays_inside_its_buffers(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice(
        [1, 2, 4, 7, 8, 9, 11, 17, 24, 33, 47, 65, 81, 130, 263, 530], rng.integers(2, 6)
    ).tolist()
    rows = int(rng.choice([*range(1, 15), 31, 257, 300]))
    network = twin.random_network(
        rng, sizes, (*rng.choice(HIDDEN_ACTIVATIONS, len(sizes) - 2), "identity")
    )
    x, t = normal(rng, rows, sizes[0]), normal(rng, rows, sizes[-1])
    engine, block = engine_of(network), Block.of(x, t)
    guards = np.ones(len(engine._space.memory), bool)
    for at, size in engine._space.buffers.items():
        guards[at : at + size] = False
    # The parameters' buffers repeat in each section.
    sections = guards[: engine._space.sections.size].reshape(4, -1)
    sections[1:] = sections[0]
    engine._space.memory[guards] = np.nan  # a stray read would spread, and a stray write would show

    for layer in range(len(sizes) - 1):
        assert_allclose(engine.outputs(block, layer), network.forward(x, layer), atol=3e-5)
    direction = rng.normal(size=(3, network.n_parameters))
    slopes = twin.differences(
        lambda a: twin.mean_loss(
            network.with_flat(network.flat() + a @ direction), x, t, "squared_error"
        ),
        np.zeros(3),
        step=1e-8,
    )
    assert_allclose(
        direction @ engine.gradient([block])[1], slopes, rtol=1e-3, atol=1e-3 * np.abs(slopes).max()
    )

    engine.configure(Optimiser("adam", 0.001, 5, 0.9, alpha=0.1, decay=0.1, dropout=0.2))
    assert np.isfinite(engine.train([block], 1)[0])
    assert np.isnan(engine._space.memory[guards]).all()
    padding = ~guards[: engine._space.sections.shape[1]]
    padding[engine._space.slots] = False
    assert not engine._space.sections[0][padding].any()


@pytest.mark.parametrize("rule", ["adam", "momentum", "nesterov"])
@pytest.mark.parametrize(("batch", "chunk"), [(1, 256), (8, 256), (32, 256), (20, 8)])
@pytest.mark.parametrize("hidden", [5, 37])  # the second makes the output layer narrow
def test_steps_match_a_naive_optimiser(rng, rule, batch, chunk, hidden):
    network = twin.random_network(rng, (3, hidden, 3), ("logistic", "softmax"))
    x, labels, weights = normal(rng, 33, 3), rng.integers(0, 3, 33), rng.random(33) + 0.5
    engine = engine_of(network, "log_loss", chunk=chunk)
    engine.configure(Optimiser(rule, 0.01, batch, 0.8, 0.9, alpha=0.3, decay=0.5))
    engine.train(
        [Block.of(x, labels, weights, rows) for rows in np.split(np.arange(33), [13])], None
    )

    w, m, v = network.flat(), 0, 0
    is_weight = np.concatenate(
        [np.repeat([1, 0], [matrix.size, matrix.shape[1]]) for matrix in network.weights]
    )
    for step, first in enumerate(range(0, 33, batch), 1):
        rows = slice(first, first + batch)
        g = twin.gradient(
            network.with_flat(w), x[rows], np.eye(3)[labels[rows]], "log_loss", weights[rows]
        )
        g += 0.3 * is_weight * w / weights[rows].sum()
        if rule == "adam":
            m, v = 0.8 * m + 0.2 * g, 0.9 * v + 0.1 * g**2
            move = -0.01 * np.sqrt(1 - 0.9**step) / (1 - 0.8**step) * m / (np.sqrt(v) + 1e-8)
        else:
            m = 0.8 * m - 0.01 * g
            move = 0.8 * m - 0.01 * g if rule == "nesterov" else m
        w = w * (1 - 0.01 * 0.5 * is_weight) + move
    assert_allclose(engine.read(), w, atol=2e-5)


@pytest.mark.parametrize("hidden", HIDDEN_ACTIVATIONS)
def test_dropout_follows_the_gradient_of_the_thinned_network(rng, hidden):
    network = twin.random_network(rng, (2, 400, 1), (hidden, "identity"))
    x, t = normal(rng, 1, 2), np.array([[5.0]])
    engine = engine_of(network)
    engine.configure(Optimiser("momentum", 1.0, 1, dropout=0.25))
    engine.train([Block.of(x, t)], None)
    change = network.with_flat(network.flat() - engine.read())
    alive, kept = network.forward(x, 0)[0] != 0, change.weights[1][:, 0] != 0
    assert kept[alive].mean() == pytest.approx(0.75, abs=0.08)
    thinned = network.with_flat(network.flat())
    thinned.weights[1][:, 0] *= kept / 0.75
    expected = network.with_flat(twin.gradient(thinned, x, t, "squared_error"))
    assert_allclose(change.weights[0], expected.weights[0], rtol=1e-3, atol=1e-5)
    assert_allclose(
        change.weights[1][:, 0], expected.weights[1][:, 0] * kept / 0.75, rtol=1e-3, atol=1e-5
    )


@pytest.mark.parametrize("hidden", HIDDEN_ACTIVATIONS)
def test_activations_hold_over_their_whole_range(hidden):
    network = twin.Network((np.ones((1, 1)),) * 2, (np.zeros(1),) * 2, (hidden, "identity"))
    x = np.concatenate([sign * np.geomspace(1e-9, 1e3, 500) for sign in (-1, 1)]).astype(
        np.float32
    )[:, None]
    exact = network.forward(x, 0)
    rounding = np.abs(network.forward(x.astype(float) * (1 + 2**-24), 0) - exact)  # that of x
    error = np.abs(engine_of(network).outputs(Block.of(x), 0) - exact)
    assert (error <= 1e-6 * np.abs(exact) + rounding + 1e-20).all()


@pytest.mark.parametrize("units", [1, 3, 4])
@pytest.mark.parametrize("dense", [0, 1, 9])
def test_the_embedding_and_its_gradient(rng, units, dense):
    edge_counts = (2, 7, 3, 20)
    embedding = Embedding(edge_counts, normal(rng, sum(edge_counts), units).astype(float))
    network = replace(
        twin.random_network(rng, (4 * units + dense, 5, 2), ("tanh", "identity")),
        embedding=embedding,
    )
    positions = (rng.uniform(-0.2, 1.2, (37, 4)).clip(0, 1) * np.subtract(edge_counts, 1)).astype(
        np.float32
    )
    x, t = np.hstack([positions, normal(rng, 37, dense)]), normal(rng, 37, 2)
    assert_allclose(
        embedding(x)[:, units], np.interp(x[:, 1], range(7), embedding.tables[1][:, 0]), atol=1e-6
    )
    engine = engine_for(network, chunk=16)
    assert_allclose(engine.outputs(Block.of(x)), network.forward(x), atol=1e-5)
    assert_allclose(
        engine.gradient([Block.of(x, t)])[1],
        twin.gradient(network, x, t, "squared_error"),
        atol=2e-5,
    )
    x[:3, :4] = [[np.nan], [1e30], [-1e30]]
    assert np.isfinite(engine.gradient([Block.of(x, t)])[1]).all()


@pytest.mark.parametrize("seed", range(12))
def test_no_bit_depends_on_the_number_of_threads(seed, monkeypatch):
    monkeypatch.setattr(engine_module, "WORK_PER_PART", 1)
    monkeypatch.setattr(engine_module, "WORK_PER_THREAD", 1)
    rng, edge_counts = np.random.default_rng(seed), (5, 3)[: seed % 3]
    sizes = (
        4 * len(edge_counts) + int(rng.choice([0, 7, 40])) or 3,
        *rng.choice([3, 17, 70], 2).tolist(),
        11,
    )
    network = twin.random_network(rng, sizes, ("relu", "silu", "softmax"))
    network = (
        replace(network, embedding=Embedding(edge_counts, normal(rng, sum(edge_counts), 4)))
        if edge_counts
        else network
    )
    block = Block.of(normal(rng, 700, network.n_inputs), rng.integers(0, 11, 700), rng.random(700))
    pairs = Pairs(normal(rng, 50, 2, network.n_inputs), np.tile([1, -1, 1], (50, 11, 1)))
    results = []
    for threads in (1, 2, 5):
        engine = engine_for(network, loss="log_loss")
        engine.configure(
            Optimiser("adam", 0.01, [50, 300][seed % 2], 0.9, alpha=0.1, decay=0.1, dropout=0.2)
        )
        if seed % 4 == 0:
            engine.hint(pairs)
        with working(threads):
            means, (loss, gradient) = engine.train([block], 1), engine.gradient([block])
            results.append(
                np.concatenate(
                    [[*means, loss], gradient, engine.read(), engine.outputs(block).ravel()]
                )
            )
        assert engine._plan.parts == threads
    assert np.isfinite(results[0]).all()
    assert_array_equal(results[1], results[0])
    assert_array_equal(results[2], results[0])


def test_shuffle_gives_every_order_equally_often():
    orders = np.tile(np.arange(4), (12_000, 1))
    for key, order in enumerate(orders):
        order[:] = shuffled(order, key)
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(distinct) == 24
    assert counts.min() > 420


def test_epochs_at_one_stroke_equal_those_one_by_one(rng):
    network = twin.random_network(rng, (5, 7, 2), ("tanh", "identity"))
    block = Block.of(normal(rng, 90, 5), normal(rng, 90, 2), rng.random(90), np.arange(70))
    watched = Block.of(normal(rng, 20, 5), normal(rng, 20, 2))
    one, other = engine_of(network), engine_of(network)
    for engine in (one, other):
        engine.configure(Optimiser("adam", 0.01, 16, 0.9, alpha=0.1, dropout=0.1))
    expected = [[*one.train([block], 5 + epoch), one.loss([watched])] for epoch in range(4)]
    assert_array_equal(other.train_epochs(block, 5, 4, watched), expected)
    assert_array_equal(other.read(), one.read())
    assert other.loss([block]) == one.loss([block])


def test_a_sweep_leaves_denormals_on_for_numpy(rng):
    engine_of(twin.random_network(rng, (2, 2), ("identity",))).outputs(Block.of(normal(rng, 3, 2)))
    assert (np.array([1e-38], np.float32) / 16).view(np.int32) != 0


def test_strided_and_read_only_arrays_are_read_rightly(rng):
    engine = engine_of(twin.random_network(rng, (4, 2), ("identity",)))
    x, rows = rng.normal(size=(4, 20)).T[::2], np.arange(10)[::-1]
    x.flags.writeable = rows.flags.writeable = False
    assert_array_equal(
        engine.outputs(Block.of(x, rows=rows)), engine.outputs(Block.of(x[::-1].copy()))
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: Block.of(np.zeros((3, 5)), np.zeros(3)),
        lambda: Block.of(np.zeros((3, 4)), np.zeros((3, 3))),
        lambda: Block.of(np.zeros((3, 4)), np.zeros(2)),
        lambda: Block.of(np.zeros((3, 4)), np.zeros(3), np.ones(2)),
        lambda: Block.of(np.zeros((3, 4)), np.zeros(3), rows=np.array([3])),
        lambda: Block.of(np.zeros((3, 4)), np.zeros(3), rows=np.array([-1])),
        lambda: Block.of(np.zeros((3, 4))),
    ],
)
def test_shapes_are_checked_before_a_kernel_runs(make):
    with pytest.raises(ValueError, match=r"block|targets"):
        Engine((4, 2), ("identity",)).gradient([make()])
