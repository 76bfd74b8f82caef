"""The workloads of torch_peer.py, each compiled whole by XLA."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from common import BATCH, DRAWS, GAMMA, PREDICT, STEPS, TRAIN, Network, array, images, serve, workload

Layers = list[tuple[Array, Array]]
State = tuple[Layers, Any, Array, Array, Array]
ADAM = optax.adam(1e-3)


def encode(layers: Layers, x: Array) -> Array:
    for weight, bias in layers[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    return x @ layers[-1][0] + layers[-1][1]


def keys(out: Array) -> Array:
    mean, log_var = jnp.split(out, 2, 1)
    precision = jnp.exp(-log_var)
    offset = -0.5 * (mean * mean * precision + log_var).sum(1, keepdims=True)
    return jnp.concatenate([-0.5 * precision, mean * precision, offset], 1)


def posterior(out: Array, noise: Array, memory: Array, targets: Array) -> Array:
    mean, log_var = jnp.split(out, 2, 1)
    z = (mean + jnp.exp(0.5 * log_var) * noise).reshape(-1, mean.shape[1])
    queries = jnp.concatenate([z * z, z, jnp.ones((len(z), 1))], 1)
    return jax.nn.softmax(queries @ memory.T).reshape(DRAWS, len(out), -1).mean(0) @ targets


@partial(jax.jit, static_argnums=0)
def run_steps(spec: Network, state: State, x: Array, wanted: Array, batches: Array) -> State:
    def step(state: State, batch: Array) -> tuple[State, None]:
        layers, moments, memory, targets, count = state
        slots, y = (count * BATCH + jnp.arange(BATCH)) % spec.rows, wanted[batch]
        noise = jax.random.normal(jax.random.key(count), (DRAWS, BATCH, spec.dims))
        targets = targets.at[slots].set(y)

        def loss(layers: Layers) -> tuple[Array, Array]:
            out = encode(layers, x[batch])
            if spec.targets == "softmax":
                return -(jax.nn.log_softmax(out) * y).sum(1).mean(), memory
            updated = memory.at[slots].set(jax.lax.stop_gradient(keys(out)))
            p = posterior(out, noise, updated, targets)
            if spec.targets == "pixels":
                p = p.clip(1e-7, 1 - 1e-7)
                main = -(y * jnp.log(p) + (1 - y) * jnp.log1p(-p)).mean()
            else:
                main = -jnp.log((p * y).sum(1) + 1e-20).mean()
            mean, log_var = jnp.split(out, 2, 1)
            penalty = ((1 - GAMMA) * mean) ** 2 + jnp.exp(log_var) - log_var - 1
            return main + 0.5 * penalty.sum(1).mean(), updated

        grads, updated = jax.grad(loss, has_aux=True)(layers)
        updates, moments = ADAM.update(grads, moments)
        return (optax.apply_updates(layers, updates), moments, updated, targets, count + 1), None

    final: State = jax.lax.scan(step, state, batches)[0]
    return final


class Training:
    def __init__(self, spec: Network) -> None:
        self.spec, self.rng, self.x = spec, np.random.default_rng(0), jnp.array(images("train"))
        self.wanted = self.x if spec.targets == "pixels" else jax.nn.one_hot(array("labels"), 10)
        widths = (784, *spec.hidden, 2 * spec.dims)
        shapes = zip(widths, widths[1:], strict=False)
        layers = [(jnp.array(self.rng.uniform(-1, 1, s) / s[0] ** 0.5), jnp.zeros(s[1])) for s in shapes]
        memory = jnp.zeros((spec.rows, 2 * spec.dims + 1)).at[:, -1].set(-1e30)  # empty slots weigh nothing
        targets = jnp.zeros((spec.rows, self.wanted.shape[1]))
        self.state: State = (layers, ADAM.init(layers), memory, targets, jnp.int32(0))

    def run(self, steps: int = STEPS) -> None:
        batches = self.rng.integers(len(self.x), size=(steps, BATCH))
        self.state = jax.block_until_ready(run_steps(self.spec, self.state, self.x, self.wanted, batches))


@partial(jax.jit, static_argnums=0)
def predict(chunk: int, layers: Layers, x: Array, memory: Array, targets: Array) -> Array:
    out = encode(layers, x).reshape(len(x) // chunk, chunk, -1)
    noise = jax.random.normal(jax.random.key(0), (len(out), DRAWS, chunk, out.shape[2] // 2))
    probabilities: Array = jax.lax.map(lambda part: posterior(part[0], part[1], memory, targets), (out, noise))
    return probabilities


def main() -> None:
    if spec := TRAIN.get(workload()):
        return serve({"scan": Training(spec).run}, STEPS)

    spec, test = PREDICT[workload()], jnp.array(images("test"))
    training = Training(spec._replace(rows=3000))
    training.run(len(training.x) // BATCH)
    layers = training.state[0]
    memory, targets = keys(encode(layers, training.x[: spec.rows])), training.wanted[: spec.rows]

    def run(chunk: int) -> None:
        jax.block_until_ready(predict(chunk, layers, test, memory, targets))

    return serve({f"chunks of {chunk}": partial(run, chunk) for chunk in (16, 100, 400)})


if __name__ == "__main__":
    main()
