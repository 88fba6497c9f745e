"""Times the value and gradient of the networks in `benches/networks.rs`, in PyTorch on one thread."""

import statistics
import time

import torch
import torch.nn.functional as F

torch.set_num_threads(1)
WIDTH = 256


def perceptron(parameters, x):
    for w, b in zip(parameters[::2], parameters[1::2]):
        x = torch.relu(torch.matmul(x, w) + b)
    return x.sum()


def convolutional(parameters, x):
    for w, b in zip(parameters[:4:2], parameters[1:4:2]):
        x = F.max_pool2d(torch.relu(F.conv2d(x, w, b, padding=1)), 2)
    scores = torch.addmm(parameters[5], x.flatten(1), parameters[4])
    return -F.log_softmax(scores, 1)[:, 0].sum()


def filled(dtype, scale, *shape):
    at = torch.arange(1, torch.Size(shape).numel() + 1, dtype=torch.float64)
    return ((at * at * 0.37).sin() * scale).reshape(shape).to(dtype)


def measure(network, name, parameters, x):
    parameters = [parameter.requires_grad_() for parameter in parameters]
    start, times = time.perf_counter(), []
    while time.perf_counter() - start < 1 or len(times) < 9:
        before = time.perf_counter()
        loss = network(parameters, x)
        torch.autograd.grad(loss, parameters)
        times.append(time.perf_counter() - before)
    micros = statistics.median(times) * 1e6
    print(f"{network.__name__:13} {name} batch {len(x):4}: {micros:9.1f} µs, loss {loss.item():.4e}")


for name, dtype in [("f32", torch.float32), ("f64", torch.float64)]:
    layers = [filled(dtype, 0.1, *shape) for shape in [(WIDTH, WIDTH), (WIDTH,)] * 3]
    for batch in [1, 8, 64, 1024]:
        measure(perceptron, name, layers, filled(dtype, 1.0, batch, WIDTH))
    shapes = [(0.3, 16, 1, 3, 3), (0.1, 16), (0.1, 32, 16, 3, 3), (0.1, 32), (0.03, 32 * 7 * 7, 10), (0.1, 10)]
    for batch in [1, 8, 128]:
        measure(convolutional, name, [filled(dtype, *shape) for shape in shapes], filled(dtype, 1.0, batch, 1, 28, 28))
