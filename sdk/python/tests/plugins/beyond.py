#!/usr/bin/env python3
"""Optimizers that go beyond what a plain step() of a user's loop can give, and declare no need."""

import optzoo


class AscendsFirst(optzoo.Optimizer):
    name = "my-ascends-first"

    def step(self, s):
        s.params -= -0.1 * s.gradient()
        s.params -= 0.2 * s.gradient()


class LooksAhead(optzoo.Optimizer):
    name = "my-looks-ahead"

    def step(self, s):
        s.params *= 0.9
        s.params -= 0.1 * s.gradient()


class ReadsTheLoss(optzoo.Optimizer):
    name = "my-reads-the-loss"

    def step(self, s):
        loss, g = s.batch.gradient(s.params)
        s.params -= (loss / 2) * g


class FixedRate(optzoo.Optimizer):
    name = "my-fixed-rate"

    def step(self, s):
        s.params -= 0.1 * s.gradient()


if __name__ == "__main__":
    optzoo.serve(AscendsFirst(), LooksAhead(), ReadsTheLoss(), FixedRate())
