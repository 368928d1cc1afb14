"""The job in JAX: `vmap` over the networks, `scan` over the steps, all under one `jit`."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from job import STRENGTH, Job, Trainer


def trainer(job: Job, axis: int) -> Trainer:
    """`axis` is where the networks are stacked: 0 for the first axis, or −1 for the last."""
    X, y = jnp.asarray(job.data.X_train), jnp.asarray(job.data.y_train)
    D = jnp.asarray(job.default_matrix.T)
    slope = jnp.sign if job.norm == "l1" else lambda offset: 2 * offset

    def gradient(weights: list[Array], row: Array) -> list[Array]:
        # By hand, which XLA runs faster than what jax.grad gives it.
        (W1, b1, W2, b2), x = weights, X[row]
        hidden = jax.nn.relu((x[:, None] * W1).sum(0) + b1)
        error = jax.nn.softmax((W2 * hidden).sum(1) + b2) - jax.nn.one_hot(y[row], 2)
        delta = jnp.where(hidden > 0, (error[:, None] * W2).sum(0), 0)
        first = x[:, None] * delta + STRENGTH * slope(W1 - D), delta + STRENGTH * slope(b1)
        return [*first, error[:, None] * hidden, error]

    gradients = jax.vmap(gradient, in_axes=(axis, 0), out_axes=axis)

    def sgd(weights: list[Array], rows: Array) -> tuple[list[Array], None]:
        return jax.tree.map(lambda w, g: w - job.lr * g, weights, gradients(weights, rows)), None

    def adam(state: tuple, rows: Array) -> tuple[tuple, None]:
        weights, m, v, t = state
        found = gradients(weights, rows)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, found)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, found)
        root = jnp.sqrt(1 - 0.999**t)
        rate, epsilon = job.lr * root / (1 - 0.9**t), 1e-8 * root
        weights = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + epsilon), weights, m, v
        )
        return (weights, m, v, t + 1), None

    @jax.jit
    def train(weights: list[Array], orders: Array) -> list[Array]:
        if job.optimizer == "sgd":
            return jax.lax.scan(sgd, weights, orders)[0]
        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(adam, (weights, zeros, zeros, jnp.float32(1)), orders)[0][0]

    W1, *others = job.first_weights()
    start = [jnp.moveaxis(jnp.asarray(each), 0, axis) for each in (W1.mT, *others)]
    orders = jnp.asarray(job.orders())

    def run() -> list[np.ndarray]:
        W1, *others = (np.moveaxis(np.asarray(each), axis, 0) for each in train(start, orders))
        return [W1.mT, *others]

    return run
