"""One training job, as each peer does it best. Each returns a function that predicts classes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax
import torch
from sklearn.neural_network import MLPClassifier

Predictor = Callable[[np.ndarray], Any]
ADAM = optax.adam(1e-3)


@dataclass(frozen=True)
class Job:
    sizes: tuple[int, ...]
    batch: int
    epochs: int


def scikit_learn(job: Job, x: np.ndarray, y: np.ndarray) -> Predictor:
    options = {"batch_size": job.batch, "max_iter": job.epochs, "n_iter_no_change": job.epochs}
    return (
        MLPClassifier(job.sizes[1:-1], alpha=0, tol=0, random_state=0, **options).fit(x, y).predict
    )


def pytorch(job: Job, x: np.ndarray, y: np.ndarray) -> Predictor:
    torch.manual_seed(0)
    network = torch.nn.Sequential()
    for inputs, units in pairwise(job.sizes):
        network.extend([torch.nn.Linear(inputs, units), torch.nn.ReLU()])
    del network[-1]
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    inputs, labels = torch.as_tensor(x), torch.as_tensor(y)
    for _ in range(job.epochs):
        for batch in torch.randperm(len(x)).view(-1, job.batch):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
            optimiser.step()
    return lambda rows: network(torch.as_tensor(rows)).argmax(1).numpy()


def _logits(layers: Any, rows: Any) -> Any:
    for n, (weights, biases) in enumerate(layers):
        rows = (jax.nn.relu(rows) if n else rows) @ weights + biases
    return rows


def _epoch(carry: Any, batches: Any, x: Any, y: Any) -> Any:
    def objective(layers: Any, batch: Any) -> Any:
        return optax.softmax_cross_entropy_with_integer_labels(
            _logits(layers, x[batch]), y[batch]
        ).mean()

    def one_step(carry: Any, batch: Any) -> Any:
        layers, moments = carry
        updates, moments = ADAM.update(jax.grad(objective)(layers, batch), moments)
        return (optax.apply_updates(layers, updates), moments), None

    return jax.lax.scan(one_step, carry, batches)[0]


_one, _many = jax.jit(_epoch), jax.jit(jax.vmap(_epoch, in_axes=(0, 0, None, None)))


def compiled_jax(job: Job, x: np.ndarray, y: np.ndarray, members: int = 0) -> Predictor:
    """A whole epoch in one compiled call. With `members`, that many networks under `vmap`."""
    rng, stack = np.random.default_rng(0), (members,) if members else ()
    layers = [
        (
            np.float32(rng.uniform(-1, 1, (*stack, *shape)) * (6 / sum(shape)) ** 0.5),
            np.zeros((*stack, shape[1]), "f"),
        )
        for shape in pairwise(job.sizes)
    ]
    carry = layers, (jax.vmap(ADAM.init) if members else ADAM.init)(layers)
    inputs, labels = jax.device_put((x, y))
    for _ in range(job.epochs):
        order = rng.permuted(np.broadcast_to(np.arange(len(x)), (*stack, len(x))), axis=-1)
        carry = (_many if members else _one)(
            carry, order.reshape(*stack, -1, job.batch), inputs, labels
        )
    trained = jax.block_until_ready(carry[0])
    return lambda rows: np.asarray(_logits(trained, rows).argmax(1))
