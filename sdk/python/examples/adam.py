#!/usr/bin/env python3
"""The bundled adam, written with the Python SDK. It sends the same commands, so it gives the same bits."""

import optzoo
from optzoo import rule


class Adam(optzoo.Optimizer):
    name = "python-adam"
    summary = "Adam, by commands from Python"

    recipe = rule.Recipe(1e-3, search_log=(1e-5, 1e-1), penalty=True, modifiers=True)
    adam = rule.Adam()

    def setup(self, s: optzoo.Setup) -> None:
        self.adam.setup(s, "adam", s.params.shape)

    def step(self, s: optzoo.Step) -> None:
        g = self.recipe.gradient(s)
        self.recipe.descend(s, self.adam.direction(s.t, g))


if __name__ == "__main__":
    optzoo.serve(Adam())
