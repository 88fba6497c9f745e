"""Serves one workload's value and gradient from JAX, as benches/workloads/program.rs describes.

usage: workloads.py NAME

Each function takes the sizes, the active inputs and the data, and returns the function to time with
its arguments. Those are split and on the device before the clock starts.
"""
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logsumexp

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def formula(sizes, active, data):
    def f(inputs):
        x, y, z = inputs
        return jnp.sin(x * y) + x * jnp.exp(z / 2) / jnp.sqrt(1 + y * y)

    return jax.value_and_grad(f), (active,)


def rosenbrock(sizes, active, data):
    def f(x):
        return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2)

    return jax.value_and_grad(f), (active,)


def lse(sizes, active, data):
    return jax.value_and_grad(logsumexp), (active,)


def llsq(sizes, active, data):
    def f(x, t):
        factors = jnp.ones((len(t), len(x))).at[:, 1:].set(t[:, None])
        return jnp.sum((jnp.copysign(1.0, t) - jnp.cumprod(factors, axis=1) @ x) ** 2) / 2

    return jax.value_and_grad(f), (active, -1 + 2 * np.arange(sizes[0]) / (sizes[0] - 1))


def gmm(sizes, active, data):
    d, k = sizes
    rows, columns = np.tril_indices(d, -1)

    def f(parameters, points):
        alpha, means, q, l = parameters
        factors = (jnp.exp(q)[:, :, None] * jnp.eye(d)).at[:, rows, columns].set(l)
        images = jnp.einsum("cij,cpj->cpi", factors, points[None] - means[:, None])
        terms = (alpha + q.sum(axis=1))[:, None] - jnp.sum(images**2, axis=2) / 2
        return jnp.sum(logsumexp(terms, axis=0)) - len(points) * logsumexp(alpha)

    alpha, *matrices = np.split(active, [k, k + k * d, k + 2 * k * d])
    return jax.value_and_grad(f), ([alpha] + [matrix.reshape(k, -1) for matrix in matrices], data.reshape(-1, d))


def ode(sizes, active, data):
    h = 2 / sizes[0]

    def f(x):
        def rates(y):
            return x * jnp.concatenate([jnp.ones(1), y[:-1]])

        def step(y, _):
            k1 = rates(y)
            k2 = rates(y + h / 2 * k1)
            k3 = rates(y + h / 2 * k2)
            k4 = rates(y + h * k3)
            return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4), None

        return jax.lax.scan(step, jnp.zeros_like(x), length=sizes[0])[0].sum()

    return jax.value_and_grad(f), (active,)


def lstm(sizes, active, data):
    layers, n = sizes

    def f(parameters, sequence):
        weights, biases = parameters

        def step(states, signal):
            following = []
            for layer, (hidden, cell) in enumerate(states):
                rows = slice(4 * layer, 4 * layer + 4)
                gates = jnp.stack([signal, hidden, signal, hidden]) * weights[rows] + biases[rows]
                forget, admit, emit = jax.nn.sigmoid(gates[:3])
                cell = cell * forget + admit * jnp.tanh(gates[3])
                signal = emit * jnp.tanh(cell)
                following.append((signal, cell))
            return following, signal

        _, tops = jax.lax.scan(step, [(jnp.zeros(n), jnp.zeros(n))] * layers, sequence[:-1])
        return -jnp.mean(sequence[1:] * jax.nn.log_softmax(tops * weights[-1] + biases[-1]))

    return jax.value_and_grad(f), (list(active.reshape(2, -1, n)), data.reshape(-1, n))


def ba(sizes, active, data):
    def error(inputs, feature):
        rotation, x = inputs[:3], inputs[11:14] - inputs[3:6]
        is_tiny = rotation @ rotation < 1e-20
        angle = jnp.sqrt(jnp.where(is_tiny, 1.0, rotation @ rotation))
        axis, cos = rotation / angle, jnp.cos(angle)
        turned = x * cos + jnp.cross(axis, x) * jnp.sin(angle) + axis * (axis @ x) * (1 - cos)
        seen = jnp.where(is_tiny, x + jnp.cross(rotation, x), turned)
        plane = seen[:2] / seen[2]
        r2 = plane @ plane
        miss = inputs[14] * (plane * inputs[6] * (1 + inputs[9] * r2 + inputs[10] * r2 * r2) + inputs[7:9] - feature)
        return miss, miss

    def f(cameras, points, weights, pairs, features):
        inputs = jnp.concatenate([cameras[pairs[:, 0]], points[pairs[:, 1]], weights[:, None]], axis=1)
        jacobians, errors = jax.vmap(jax.jacrev(error, has_aux=True))(inputs, features)
        return jnp.sum(errors**2), jacobians

    cameras, points, weights = np.split(active, [11 * sizes[0], 11 * sizes[0] + 3 * sizes[1]])
    pairs = np.reshape(sizes[2:], (-1, 2))
    return f, (cameras.reshape(-1, 11), points.reshape(-1, 3), weights, pairs, data.reshape(-1, 2))


def receive(count, kind):
    return np.frombuffer(sys.stdin.buffer.read(8 * int(count)), kind)


def main():
    sizes, active, data = (receive(receive(1, np.int64)[0], kind) for kind in (np.int64, np.float64, np.float64))
    workloads = {workload.__name__: workload for workload in (formula, rosenbrock, lse, llsq, gmm, ode, lstm, ba)}
    function, arguments = workloads[sys.argv[1]](sizes.tolist(), active, data)
    function, arguments = jax.jit(function), jax.device_put(arguments)
    jax.block_until_ready(function(*arguments))
    while len(calls := receive(1, np.int64)):
        start = time.perf_counter()
        for _ in range(calls[0]):
            value, gradient = function(*arguments)
            value.block_until_ready()
        seconds = time.perf_counter() - start
        parts = [[seconds, value]] + [np.ravel(part) for part in jax.tree.leaves(gradient)]
        sys.stdout.buffer.write(np.concatenate(parts).tobytes())
        sys.stdout.buffer.flush()


main()
