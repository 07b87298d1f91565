#!/usr/bin/env python3
"""Keeps state both in the host and in a blob."""

import optzoo


class Counter(optzoo.Optimizer):
    name = "counter"
    count = 0

    def setup(self, s):
        self.velocity = s.state("velocity", s.params.shape)

    def step(self, s):
        self.count += 1
        v, g = self.velocity, s.gradient()
        s.params -= v.assign(lambda: 0.5 * v + g) / (20 + self.count)

    def save(self):
        return str(self.count).encode()

    def restore(self, saved):
        self.count = int(saved)


if __name__ == "__main__":
    optzoo.serve(Counter())
