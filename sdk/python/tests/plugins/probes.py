#!/usr/bin/env python3
"""Each probe is a step that asserts, against NumPy, what the SDK has the host compute."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import optzoo


def read(x):
    return x.read() if isinstance(x, optzoo.Scalar) else x.numpy().copy()


def close(got, want, tolerance=2e-5):
    assert_allclose(read(got), want, rtol=tolerance, atol=tolerance)


def in_bfloat16(x):
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.round(fraction * 2**8), exponent - 8)


def elementwise(s):
    tx, ty, row = s.normal((5, 3)), abs(s.normal((5, 3))) + 0.5, s.normal((1, 3))
    x, y, two = read(tx), read(ty), s.scalar(2)
    for op in (operator.add, operator.sub, operator.mul, operator.truediv, operator.lt, operator.gt):
        close(op(tx, ty), op(x, y))
        close(op(row, ty), op(read(row), y))
        for number in (2, 2.0, np.float32(2), two):
            close(op(tx, number), op(x, 2))
            close(op(number, ty), op(2, y))
    for op in (operator.iadd, operator.isub, operator.imul, operator.itruediv):
        for other, plain in ((ty, y), (2, 2), (two, 2)):
            place = tx.clone()
            assert op(place, other) is place
            close(place, op(x.copy(), plain))
    for name in ("sqrt", "sign", "exp", "log", "tanh"):
        close(getattr(ty, name)(), getattr(np, name)(y))
    for name in ("minimum", "maximum"):
        close(getattr(tx, name)(ty), getattr(np, name)(x, y))
        close(getattr(tx, name)(0.25), getattr(np, name)(x, 0.25))
    close(-tx, -x)
    close(abs(tx), abs(x))
    close(ty**1.5, y**1.5)
    close(operator.ipow(ty.clone(), two), y**2)
    close(s.zeros(tx.shape).assign(lambda: 2 * tx + 3 * (tx * ty)), 2 * x + 3 * x * y)
    close(s.zeros(tx.shape).assign(lambda: tx / ((2 * ty).sqrt() + 0.5)), x / (np.sqrt(2 * y) + 0.5))
    close(tx.dot(ty), (x * y).sum())
    close(tx.norm(), np.linalg.norm(x))
    close(tx.mean(), x.mean())
    close(tx.max_abs(), abs(x).max())
    assert_array_equal(read(tx), x)


def scalars(s):
    a, b, zero = s.scalar(3), s.scalar(2), s.scalar(0)
    for name in ("add", "sub", "mul", "truediv", "pow", "lt", "gt"):
        op = getattr(operator, name)
        assert [op(a, b).read(), op(a, 2).read(), op(3, b).read()] == [op(3, 2)] * 3
    for name in ("iadd", "isub", "imul", "itruediv", "ipow"):
        op, place = getattr(operator, name), s.scalar(3)
        op(place, b)
        assert place.read() == op(3, 2)
    for name in ("sqrt", "exp", "log"):
        close(getattr(a, name)(), getattr(np, name)(3), 1e-14)
    assert [read(x) for x in (-a, abs(-a), a.min(b), a.max(b), a.select(7, 8), zero.select(7, 8))] == [
        -3,
        3,
        2,
        3,
        7,
        8,
    ]
    conditions = (a & b, a & zero, zero | b, zero | zero, ~zero, ~a, a.finite(), (a / zero).finite())
    assert [bool(x.read()) for x in conditions] == [True, False] * 4


def matrices(s):
    tx, ty = s.normal((6, 4)), s.normal((4, 4))
    x, y = read(tx), read(ty)
    close(tx @ ty.T, x @ y.T)
    close(operator.imatmul(tx.clone(), ty), x @ y)
    close(tx.gram(), x @ x.T)
    close(tx.matmul(ty, bfloat16=True), in_bfloat16(x) @ in_bfloat16(y))
    close(tx.gram(bfloat16=True), in_bfloat16(x) @ in_bfloat16(x).T)
    definite, want = s.zeros((4, 4)).set_identity(), 2 * np.eye(4) + 3 * x.T @ x
    close(definite.assign(lambda: 2 * definite + 3 * tx.T.gram()), want)

    inverse = s.zeros((4, 4))
    assert inverse.set_inverse(definite).read() == 1
    assert inverse.set_inverse(-definite).read() == 0
    close(inverse, np.linalg.inv(want))
    values, vectors, ok = definite.eigh()
    assert ok.read() == 1
    close(values, np.linalg.eigvalsh(want)[:, None])
    close((vectors * values.T) @ vectors.T, want, 1e-4)
    orthonormal, (q, r) = s.zeros((6, 4)), np.linalg.qr(x)
    assert orthonormal.set_orthonormal(tx).read() == 1
    close(orthonormal, q * np.sign(r.diagonal()))


def views(s):
    tx = s.normal((6, 5))
    x = tx.numpy()
    for view, want in (
        (tx.T, x.T),
        (tx[-2], x[-2:-1]),
        (tx[1::2, 1:4].T[1:], x[1::2, 1:4].T[1:]),
        (tx[:, 3], x[:, 3:4]),
        (tx.T.diagonal(), x.diagonal()[:, None]),
        (tx[2:].reshape(2, 10), x[2:].reshape(2, 10)),
    ):
        assert np.shares_memory(view.numpy(), x)
        assert_array_equal(view.numpy(), want)
        assert_array_equal(view.clone().numpy(), want)

    tx.T.numpy()[:] = 2
    tx[1:3, 0] += 5
    assert tx.sum().read() == 70
    assert x[:, 0].tolist() == [2, 7, 7, 2, 2, 2]


def control_flow(s):
    count, taken = s.scalar(0), s.scalar(0)
    with s.repeat(100):
        count += 1
        with s.when(count > 4):
            taken += 1
        s.until(count > 6)
    assert (count.read(), taken.read()) == (7, 3)


def long_step(s):
    """It outgrows a list, whose constants don't carry over to the next."""
    total = s.zeros((1, 1))
    for _ in range(50_000):
        total += 1
    assert total.sum().read() == 50_000


def derivatives(s):
    batch, theta, h = s.batch, s.params, 1e-2
    loss, g = batch.gradient(theta)
    v = s.normal(theta.shape)
    v /= v.norm()
    close(batch.loss(theta), loss.read())
    close(batch.labeled_share(), 1)
    close((batch.loss(theta + h * v) - batch.loss(theta - h * v)) / (2 * h), g.dot(v).read(), 1e-3)

    forward = batch.forward(theta)
    jv = read(forward.tangent(v))
    close((batch.predict(theta + h * v) - batch.predict(theta - h * v)) / (2 * h), jv, 1e-3)
    close(forward.backward(batch.loss_at(forward.output)[1]), read(g))
    close(forward.gauss_newton(v).dot(v), 2 * np.mean(jv**2))

    moved = theta + v
    difference = batch.predict(moved) - forward.output
    discrepancy, gradient = batch.discrepancy(moved, forward.output)
    close(discrepancy, np.mean(read(difference) ** 2))
    close(gradient, read(batch.forward(moved).backward(difference * (2 / difference.size))))
    assert batch.sampled_loss_at(forward.output)[0].read() != loss.read()
    assert s.extra_batch(1).loss(theta).read() != loss.read()


def layers(s):
    forward = s.batch.forward(s.params)
    d_output = s.batch.loss_at(forward.output)[1]
    g = forward.backward(d_output, observe=True)
    for block in s.blocks:
        if not block.vector:
            a = read(forward.layer_inputs(block, 0, s.batch.size))
            signals = read(forward.layer_signals(block, 0, s.batch.size))
            close(block.of(g), signals.T @ a)
            close(forward.input_moment(block), a.T @ a / len(a))
            close(forward.signal_moment(block) * len(a), signals.T @ signals)
    forward.observe(2 * d_output)
    close(forward.layer_signals(block, 1, 2), 2 * signals[1:3])


def stages(s):
    passes, x = [], None
    for stage in s.stages:
        passes.append(s.batch.forward_stage(stage, stage.of(s.params), x))
        x = passes[-1].output
    close(x, read(s.batch.predict(s.params)))
    g, d_output = s.gradient(), s.batch.loss_at(x)[1]
    for stage, forward in reversed(list(zip(s.stages, passes, strict=True))):
        part = forward.backward(d_output)
        for block in stage.blocks:
            close(stage.block_of(block, part), read(block.of(g)))
        if stage.index:
            d_input = forward.backward_input(d_output)
            close(forward.tangent_input(d_input).dot(d_output), d_input.dot(d_input).read())
            d_output = d_input


def mistakes(s):
    x = s.zeros((2, 3))
    with s.scope():
        dead = s.scalar(1)
    s.scalar(2)  # takes the dead value's handle
    for mistake, message in (
        (lambda: dead + 1, "after its step or scope ended"),
        (lambda: x + x.T, "doesn't fit"),
        (lambda: x @ x, "can't be multiplied"),
        (lambda: x.T.reshape(6, 1), "contiguous"),
        (lambda: x.reshape(4, 2), "can't be reshaped"),
        (lambda: x[::-1], "runs backward"),
        (lambda: x[2], "out of range"),
        (lambda: x * np.ones((2, 3)), "not a ndarray"),
        (lambda: bool(x.sum() > 0), "yet to compute"),
        (lambda: x.sum() == 0, "no test of equality"),
        (lambda: x == 0, "no test of equality"),
        (lambda: s.extra_batch(8), "numbered 1 to 7"),
        (lambda: setattr(s, "params", x), "can't be replaced"),
    ):
        with pytest.raises(Exception, match=message):
            mistake()
    with s.repeat(2), pytest.raises(RuntimeError, match="nothing can be read inside"):
        x.numpy()


def formulas(s):
    tx, ty, row, two = s.normal((3, 3)), abs(s.normal((3, 3))) + 0.5, s.normal((1, 3)), s.scalar(2)
    x, y = read(tx), read(ty)

    def commands(formula, want):
        place = tx.clone()
        start = len(s._out.code)
        place.assign(lambda: formula(place))
        code, count = s._out.code[start:], 0
        while code:
            code, count = code[2 + code[1] :], count + 1
        close(place, want)
        return count

    assert commands(lambda p: two * p - 3 * ty, 2 * x - 3 * y) == 1
    assert commands(lambda p: 2 * p + 3 * (p * ty), 2 * x + 3 * x * y) == 1
    assert commands(lambda p: 2 * p - 3 * (p @ ty), 2 * x - 3 * x @ y) == 1
    assert commands(lambda p: p / ((2 * ty).sqrt() + 0.5), x / (np.sqrt(2 * y) + 0.5)) == 1
    commands(
        lambda p: (1 - p.T).exp() * row + (p @ ty).T - p.norm(),
        np.exp(1 - x.T) * read(row) + (x @ y).T - np.linalg.norm(x),
    )
    commands(lambda p: 2 * (ty * 3 + 1) + (p * p).sqrt(), 6 * y + 2 + abs(x))
    commands(lambda p: 4, np.full((3, 3), 4))

    def overwriting(p):
        doubled = p * 2
        p += 1
        return doubled + p

    commands(overwriting, 3 * x + 1)

    def doubling(p):
        for _ in range(20):
            p = 0.5 * p + 0.5 * p
        return p

    assert commands(doubling, x) < 50, "a result that is used twice is computed once"
    kept = []
    commands(lambda p: kept.append(p + 1) or 3 * p, 3 * x)
    close(kept[0], x + 1)
    commands(lambda p: 0.5 * p + optzoo.rule.Clip(1e-9).apply(p), x / 2)
    close(s.params.clone().assign(lambda: s.params - 0.5 * s.gradient()), read(s.params) - 0.5 * read(s.gradient()))
    close(s.scope_tensor(lambda: row @ tx + 1), read(row) @ x + 1)
    close(s.scope_scalar(lambda: (tx * ty).sum()), (x * y).sum())
    for first, want in ((1, 0), (0, 5)):
        condition = s.scalar(first)
        then, otherwise = s.branches(condition)
        with then:
            condition.set(0)
        with otherwise:
            condition.set(5)
        close(condition, want)


PROBES = (elementwise, scalars, matrices, views, control_flow, long_step, derivatives, layers, stages, mistakes)


class Probe(optzoo.Optimizer):
    def __init__(self, probe):
        self.name, self.probe = probe.__name__, probe

    def step(self, s):
        sent, emit = {optzoo._sdk.host.wire.OP_STEP}, s._out.emit
        s._out.emit = lambda op, *operands: (sent.add(op), emit(op, *operands))
        s.gradient()
        self.probe(s)
        s.warn(f"{self.name} held")
        s.warn(" ".join(map(str, sent)))


if __name__ == "__main__":
    optzoo.serve(*map(Probe, (*PROBES, formulas)))
