"""Writes the values that `tests/crates/pytorch.rs` expects: `python reference.py > reference.txt`.

A case is a function from one vector to a list of tensors, of which the Rust test has a twin. Its lines are a point, the
outputs there, their derivative along a direction, and the gradient and the Hessian-vector product of a loss.
"""

import torch
import torch.nn.functional as F

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)


def split(x, *shapes):
    sizes = [torch.Size(shape).numel() for shape in shapes]
    return [part.reshape(shape) for part, shape in zip(x.split(sizes), shapes)]


def complex_functions(x):
    z, w, k = torch.complex(x[0], x[1]), torch.complex(x[2], x[3]), x[4]
    numbers = [z * w + k, k - z / w, z.conj() * k, z.exp(), z.log(), z.sqrt(), z**3, z**k, z**w]
    numbers += [z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.asin(), z.acos(), z.atan()]
    return [torch.view_as_real(number) for number in numbers] + [z.abs(), z.angle()]


def products(x):
    a, b, bias, left, right = split(x, (9, 8), (8, 10), (10,), (2, 3, 4), (2, 4, 2))
    return [a @ b, torch.addmm(bias, a, b), b.T @ a.T, torch.bmm(left, right)]


def activations(x):
    (a,) = split(x, (2, 3, 4))
    return [a.relu(), a.sigmoid(), a.softmax(1), (a * 30).log_softmax(2)]


def convolutions(x):
    image, plain, grouped, bias = split(x, (2, 4, 6, 5), (6, 4, 3, 3), (6, 2, 2, 3), (6,))
    return [
        F.conv2d(image, plain, None, padding=1),
        F.conv2d(image, grouped, bias, stride=(2, 1), padding=(1, 3), dilation=(1, 2), groups=2),
        F.conv2d(image, plain, bias, stride=(1, 2)),
    ]


def transposed_convolutions(x):
    image, weights, bias = split(x, (2, 4, 3, 2), (4, 3, 2, 3), (6,))
    settings = dict(stride=(2, 3), padding=(1, 0), dilation=(2, 1), groups=2, output_padding=(1, 2))
    return [F.conv_transpose2d(image, weights), F.conv_transpose2d(image, weights, bias, **settings)]


def pooling(x):
    (image,) = split(x, (2, 2, 5, 7))
    pooled, indices = F.max_pool2d(image, (3, 2), (2, 1), (1, 0), (1, 2), return_indices=True)
    return [F.max_pool2d(image, 2), F.max_pool2d(image.relu(), 2), pooled, pooled * indices, pooled * image.argmax(1)[0, 0, 3]]


def normalization(x):
    image, weight, bias, rows = split(x, (3, 2, 2, 2), (2,), (2,), (4, 2))
    mean, variance = torch.zeros(2), torch.ones(2)
    trained = [F.batch_norm(image, mean, variance, weight, bias, True), F.batch_norm(rows, mean, variance, None, None, True)]
    return trained + [F.batch_norm(image, mean, variance, weight, bias, False)]


def write(case, size):
    def outputs(x):
        return torch.cat([output.reshape(-1) for output in case(x)])

    x, direction = (torch.randn(size).round(decimals=2) for _ in range(2))
    y = outputs(x)
    weights = torch.arange(len(y)).double().cos()

    def loss(x):
        y = outputs(x)
        return (weights * (y + 0.25 * y * y)).sum()

    lines = {
        "point": x,
        "direction": direction,
        "value": y,
        "dots": torch.autograd.functional.jvp(outputs, x, direction)[1],
        "gradient": torch.autograd.functional.vjp(loss, x)[1],
        "hvp": torch.autograd.functional.vhp(loss, x, direction)[1],
    }
    for name, floats in lines.items():
        print(case.__name__, name, *(f"{float:.13g}" for float in floats.tolist()))


print("# Written by reference.py with PyTorch", torch.__version__)
write(complex_functions, 5)
write(products, 202)
write(activations, 24)
write(convolutions, 534)
write(transposed_convolutions, 126)
write(pooling, 140)
write(normalization, 36)
