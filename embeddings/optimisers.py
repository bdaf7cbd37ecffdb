"""Gradient descent that touches only the rows that a batch used."""

import numpy as np

from embeddings.arrays import Floats, Ints

ALL = slice(None)


class Momentum:
    def __init__(self, values: Floats, rate: float, momentum: float = 0.9) -> None:
        self._values, self._rate, self._momentum = values, rate, momentum
        self._velocity = np.zeros_like(values)

    def step(self, gradient: Floats, rows: Ints | slice = ALL) -> None:
        velocity = self._momentum * self._velocity[rows] - self._rate * gradient
        self._velocity[rows] = velocity
        self._values[rows] += velocity


class Adam:
    """Kingma and Ba (2015), with a rate that falls to nothing over `steps`."""

    def __init__(self, values: Floats, rate: float, steps: int) -> None:
        self._values, self._rate, self._steps = values, rate, steps
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)
        self._done = 0

    def step(self, gradient: Floats, rows: Ints | slice = ALL) -> None:
        rate = self._rate * (1 - self._done / self._steps)
        self._done += 1
        rate *= (1 - 0.99**self._done) ** 0.5 / (1 - 0.9**self._done)
        self._mean[rows] = mean = 0.9 * self._mean[rows] + 0.1 * gradient
        self._square[rows] = square = 0.99 * self._square[rows] + 0.01 * gradient**2
        self._values[rows] -= rate * mean / (np.sqrt(square) + 1e-9)
