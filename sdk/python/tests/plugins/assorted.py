#!/usr/bin/env python3
"""The bundled first-order optimizers again, and others that each use one part of the SDK."""

import os
import time

import optzoo
from optzoo import rule


class Descent(optzoo.Optimizer):
    rate = rule.Rate(1e-2)
    decay = rule.Decay()
    clip = rule.Clip()

    def __init__(self, name, direction):
        self.name, self.direction = name, direction

    def setup(self, s):
        self.direction.setup(s, "rule", s.params.shape)

    def step(self, s):
        if self.name == "my-adamw":
            self.decay.descend(s.params, self.rate.at(s), self.direction.direction(s.t, self.clip.gradient(s)))
        else:
            _, g = self.decay.objective(s.batch, s.params)
            d = self.direction.direction(s.t, g)
            s.params.assign(lambda: s.params - self.rate.at(s) * d)


class ByRecipe(optzoo.Optimizer):
    def __init__(self, name, penalty):
        self.name, self.recipe, self.adam = name, rule.Recipe(1e-3, penalty=penalty, modifiers=True), rule.Adam()

    def setup(self, s):
        self.adam.setup(s, "adam", s.params.shape)

    def step(self, s):
        self.recipe.descend(s, self.adam.direction(s.t, self.recipe.gradient(s)))


class Scaled(optzoo.Optimizer):
    name = "recipe-sgd"
    rate = rule.Rate(1e-2)
    roles = rule.Roles()

    def step(self, s):
        s.params -= self.rate.at(s) * self.roles.scale(s, s.gradient())


class Split(optzoo.Optimizer):
    """Gradient descent for the hidden matrices."""

    name = "split"
    split = rule.AdamWRest(0.05, modifiers=True)

    def setup(self, s):
        self.split.setup(s)

    def step(self, s):
        self.split.step(s, lambda matrix, G: G)


class Direct(optzoo.Optimizer):
    """Gradient descent in NumPy, through an array that outlives a later wait."""

    name = "direct"

    def step(self, s):
        theta = s.params.numpy()
        theta -= s.gradient().numpy() / 16


class Reporter(optzoo.Optimizer):
    name = "reporter"
    refuse = optzoo.switch(False, "say that it does not apply")

    def setup(self, s):
        if self.refuse:
            s.refuse("it was told not to")
        self.count = s.state_scalar("count", 10)
        s.evaluate_at(s.state("first", s.params.shape).set(s.params))

    def step(self, s):
        s.params -= s.gradient() / 16
        self.count += 1
        s.record("count", self.count)


class FullBatch(Direct):
    name = "full-batch"
    needs = (optzoo.Need.FULL_BATCH,)


class Clocked(Direct):
    name = "clocked"
    external_state = True  # so that the host can't give it a new total by starting it again

    def step(self, s):
        super().step(s)
        s.warn(f"of {s.total}")


class Broken(optzoo.Optimizer):
    name = "broken"

    def step(self, s):
        print("last words")
        raise ZeroDivisionError("on purpose")


class Stuck(optzoo.Optimizer):
    name = "stuck"

    def step(self, s):
        os.write(os.open(os.environ["LIFELINE"], os.O_WRONLY), b"stuck")
        time.sleep(600)


if __name__ == "__main__":
    rules = {"sgd": rule.SGD, "sgdm": rule.Momentum, "rmsprop": rule.RMSprop, "adam": rule.Adam, "adamw": rule.Adam}
    descents = [Descent(f"my-{name}", direction()) for name, direction in rules.items()]
    descents += [ByRecipe("recipe-adam", True), ByRecipe("recipe-adamw", False), Scaled(), Split()]
    optzoo.serve(*descents, Direct(), Reporter(), FullBatch(), Clocked(), Broken(), Stuck())
