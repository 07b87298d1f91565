"""The cases of torch_speed.py in JAX with optax, for compare.py to time.

JAX gets its fastest form: the whole step compiled, its buffers donated, and several steps in each call.
In mixed precision, the factors of its matrix products are bfloat16. Attention and XLA's convolutions stay in float32.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, nn

TOKENS, PTB_TOKENS = 65, 50
# By default XLA hands products to YNNPACK. That suits large ones, and can cost a small model a third of its speed.
WITHOUT_YNNPACK = {"xla_cpu_experimental_ynn_fusion_type": ""}
Options = dict[str, str] | None
random = np.random.default_rng(0)
wait_for: Callable[[Any], Any] = jax.block_until_ready
Problem = tuple[Any, Callable[[Any], Array]]  # the parameters, and the loss as a function of them
Product = Callable[[Array, Array], Array]


def uniform(*shape: int) -> Array:
    return jnp.asarray(random.uniform(-1, 1, shape) / shape[0] ** 0.5, jnp.float32)


def rounded_product(x: Array, w: Array) -> Array:
    return jnp.matmul(x.astype(jnp.bfloat16), w.astype(jnp.bfloat16), preferred_element_type=jnp.float32)


def mixed_gradients(factors: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    """Left to itself, JAX would multiply the float32 gradient in float32."""
    x, w = factors
    return rounded_product(dy, w.T), rounded_product(x.reshape(-1, len(w)).T, dy.reshape(-1, w.shape[1]))


mixed_product = jax.custom_vjp(rounded_product)
mixed_product.defvjp(lambda x, w: (rounded_product(x, w), (x, w)), mixed_gradients)


def dense(
    product: Product, batch: int, widths: list[int], act: Callable[[Array], Array], loss: Callable[[Array], Array]
) -> Problem:
    x = jnp.asarray(random.random((batch, widths[0])), jnp.float32)

    def objective(params: list[tuple[Array, Array]]) -> Array:
        h = x
        for w, b in params[:-1]:
            h = product(h, w) + b
            h = h if len(b) == 30 else act(h)  # the autoencoder's code is linear
        return loss(product(h, params[-1][0]) + params[-1][1])

    return [(uniform(m, n), uniform(n)) for m, n in itertools.pairwise(widths)], objective


def cross_entropy(*shape: int, classes: int) -> Callable[[Array], Array]:
    labels = jnp.asarray(random.integers(classes, size=shape))
    return lambda logits: optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


def language_model(product: Product, batch: int, context: int, width: int, heads: int, depth: int) -> Problem:
    tokens, loss = (
        jnp.asarray(random.integers(TOKENS, size=(batch, context))),
        cross_entropy(batch, context, classes=TOKENS),
    )

    def norm() -> list[Array]:
        return [jnp.ones(width), jnp.zeros(width)]

    def normalize(x: Array, affine: list[Array]) -> Array:
        return nn.standardize(x) * affine[0] + affine[1]

    def objective(params: Any) -> Array:
        token, position, blocks, last, head = params
        x = token[tokens] + position
        for norm1, qkv, proj, norm2, up, down in blocks:
            q, k, v = jnp.unstack(product(normalize(x, norm1), qkv).reshape(batch, context, 3, heads, -1), axis=2)
            x += product(nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape), proj)
            x += product(nn.gelu(product(normalize(x, norm2), up)), down)
        return loss(product(normalize(x, last), head))

    w = width
    blocks = [
        (norm(), uniform(w, 3 * w), uniform(w, w), norm(), uniform(w, 4 * w), uniform(4 * w, w)) for _ in range(depth)
    ]
    return (uniform(TOKENS, w), uniform(context, w), blocks, norm(), uniform(w, TOKENS)), objective


def llama(product: Product, batch: int, context: int, width: int, heads: int, depth: int, hidden: int) -> Problem:
    tokens = jnp.asarray(random.integers(PTB_TOKENS, size=(batch, context)))
    loss, pairs = cross_entropy(batch, context, classes=PTB_TOKENS), width // heads // 2
    angles = np.outer(np.arange(context), 10000 ** (-np.arange(pairs) / pairs))[:, None].astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)

    def normalize(x: Array) -> Array:
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def embed(x: Array) -> Array:
        a, b = jnp.split(normalize(x), 2, -1)
        return jnp.concatenate([a * cos - b * sin, a * sin + b * cos], -1)

    def objective(params: Any) -> Array:
        token, blocks, last, head = params
        x = token[tokens]
        for norm1, qkv, proj, norm2, up, down in blocks:
            q, k, v = jnp.unstack(product(normalize(x) * norm1, qkv).reshape(batch, context, 3, heads, -1), axis=2)
            x += product(nn.dot_product_attention(embed(q), embed(k), v, is_causal=True).reshape(x.shape), proj)
            h = normalize(x) * norm2
            x += product(nn.silu(product(h, up[0])) * product(h, up[1]), down)
        return loss(product(normalize(x) * last, head))

    def block(w: int) -> tuple[Any, ...]:
        up = uniform(w, hidden), uniform(w, hidden)
        return jnp.ones(w), uniform(w, 3 * w), uniform(w, w), jnp.ones(w), up, uniform(hidden, w)

    blocks = [block(width) for _ in range(depth)]
    return (uniform(PTB_TOKENS, width), blocks, jnp.ones(width), uniform(width, PTB_TOKENS)), objective


def convolve(x: Array, kernel: Array, stride: int = 1, pad: int = 0) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, kernel, (stride, stride), [(pad, pad)] * 2, dimension_numbers=layout)


def kernel(size: int, fan_in: int, fan_out: int) -> Array:
    return uniform(size * size * fan_in, fan_out).reshape(size, size, fan_in, fan_out)


def images() -> Array:
    return jnp.asarray(random.standard_normal((128, 32, 32, 3)), jnp.float32)


def convolve_by_rows(product: Product, x: Array, kernel: Array) -> Array:
    """An unpadded convolution as one product of whole rows with a banded matrix.

    With as few channels as LeNet's, this makes a step more than twice as fast as XLA's convolution does.
    """
    (batch, side, _, _), size = x.shape, len(kernel)
    out = side - size + 1
    band = jnp.stack([jnp.eye(side, out, -shift) for shift in range(size)])
    matrix = jnp.einsum("jwp,ijco->iwcpo", band, kernel).reshape(-1, out * kernel.shape[-1])
    rows = jnp.concatenate([x.reshape(batch, side, -1)[:, i : i + out] for i in range(size)], axis=-1)
    return product(rows.reshape(batch * out, -1), matrix).reshape(batch, out, out, -1)


def max_pool(x: Array) -> Array:
    """Over 2 × 2 windows, by selection, whose gradient is cheaper than that of reduce_window."""

    def larger(a: Array, b: Array) -> Array:
        return jnp.where(a >= b, a, b)

    batch, height, width, channels = x.shape
    x = x.reshape(batch, height // 2, 2, width // 2, 2, channels)
    x = larger(x[:, :, 0], x[:, :, 1])
    return larger(x[:, :, :, 0], x[:, :, :, 1])


def lenet(product: Product) -> Problem:
    pictures, loss = images(), cross_entropy(128, classes=10)

    def objective(params: Any) -> Array:
        x = pictures
        for w, b in params[:2]:
            x = nn.relu(max_pool(convolve_by_rows(product, x, w)) + b)  # pooling first gives the same, for less
        x = x.reshape(len(x), -1)
        for w, b in params[2:-1]:
            x = nn.relu(product(x, w) + b)
        return loss(product(x, params[-1][0]) + params[-1][1])

    weights = [kernel(5, 3, 6), kernel(5, 6, 16), uniform(400, 120), uniform(120, 84), uniform(84, 10)]
    return [(w, uniform(w.shape[-1])) for w in weights], objective


def resnet32(product: Product) -> Problem:
    """Its batch-norm keeps no running statistics, which spares JAX a little."""
    pictures, loss = images(), cross_entropy(128, classes=10)

    def layer(size: int, fan_in: int, fan_out: int) -> tuple[Array, Array, Array]:
        return kernel(size, fan_in, fan_out), jnp.ones(fan_out), jnp.zeros(fan_out)

    def conv_bn(x: Array, params: tuple[Array, Array, Array], stride: int = 1) -> Array:
        w, scale, shift = params
        return nn.standardize(convolve(x, w, stride, len(w) // 2), axis=(0, 1, 2)) * scale + shift

    def objective(params: Any) -> Array:
        stem, blocks, (w, b) = params
        x = nn.relu(conv_bn(pictures, stem))
        for first, second, skip in blocks:
            body = conv_bn(nn.relu(conv_bn(x, first, 2 if skip else 1)), second)
            x = nn.relu(body + (conv_bn(x, skip, 2) if skip else x))
        return loss(product(x.mean((1, 2)), w) + b)

    widths = itertools.pairwise([16] * 6 + [32] * 5 + [64] * 5)
    blocks = [(layer(3, a, b), layer(3, b, b), layer(1, a, b) if a != b else None) for a, b in widths]
    return (layer(3, 3, 16), blocks, (uniform(64, 10), uniform(10))), objective


def regression(product: Product) -> Problem:
    targets = uniform(128, 1)
    return dense(product, 128, [9, 100, 100, 1], nn.relu, lambda out: ((out - targets) ** 2).mean())


def autoencoder(product: Product) -> Problem:
    pixels, widths = (
        jnp.asarray(random.random((1024, 784)), jnp.float32),
        [784, 1000, 500, 250, 30, 250, 500, 1000, 784],
    )
    return dense(
        product, 1024, widths, nn.sigmoid, lambda out: optax.sigmoid_binary_cross_entropy(out, pixels).sum() / 1024
    )


TASKS: dict[str, tuple[int, Callable[[Product], Problem]]] = {  # steps in a call, and the problem
    "uci-protein": (200, regression),
    "mnist-mlp": (10, lambda p: dense(p, 100, [784, 1000, 1000, 10], nn.relu, cross_entropy(100, classes=10))),
    "mnist-autoencoder": (2, autoencoder),
    "cifar10-lenet": (10, lenet),
    # XLA's convolutions on a CPU are far slower inside a loop, so this takes one step in a call.
    "cifar10-resnet32": (1, resnet32),
    "shakespeare-small": (4, lambda p: language_model(p, 12, 64, 128, 4, 4)),
    "shakespeare-gpt": (1, lambda p: language_model(p, 64, 256, 384, 6, 6)),
    "ptb-small": (4, lambda p: llama(p, 12, 64, 128, 4, 4, 352)),
}
OPTIMIZERS = {"sgdm": optax.sgd(1e-3, 0.9), "adam": optax.adam(1e-4), "adamw": optax.adamw(1e-4)}


def training_steps(task: str, optimizer: str, product: Product, options: Options) -> tuple[Callable[[], object], int]:
    (steps, problem), opt = TASKS[task], OPTIMIZERS[optimizer]
    params, objective = problem(product)

    def step(_: int, state: Any) -> Any:
        updates, moments = opt.update(jax.grad(objective)(state[0]), state[1], state[0])
        return optax.apply_updates(state[0], updates), moments

    call = partial(jax.lax.fori_loop, 0, steps, step) if steps > 1 else partial(step, 0)
    advance = jax.jit(call, donate_argnums=0, compiler_options=options)
    state = params, opt.init(params)

    def run() -> None:
        nonlocal state
        state = wait_for(advance(state))

    return run, steps


def cholesky_inverse(spd: Array) -> Array:
    return jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(spd), jnp.eye(len(spd)))


def work(case: str, mixed: bool, options: Options = None) -> tuple[Callable[[], object], int]:
    """A function that runs a case, and how many times each call does. A step is compiled with XLA's options."""
    kind, *args = case.split(":")
    product: Product = mixed_product if mixed else jnp.matmul
    if kind == "step":
        return training_steps(args[0], args[1], product, options)
    if kind == "gemm":
        m, n, k = map(int, args[0].split("x"))
        compiled = partial(jax.jit(product), uniform(m, k), uniform(k, n))
    else:
        x = uniform(int(args[0]), 2 * int(args[0]))
        factorizations: dict[str, Callable[[Array], object]] = {"eigh": jnp.linalg.eigh, "cholinv": cholesky_inverse}
        compiled = partial(jax.jit(factorizations[kind]), x @ x.T)
    return lambda: wait_for(compiled()), 1
