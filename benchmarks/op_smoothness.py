"""The largest step in the Op's log-likelihoods that their gradients miss.

    python benchmarks/op_smoothness.py KICKS

It follows lines across σ from 0.2 to 0.8 s and λ from 1 to 7 a second. Between neighbouring points,
the change in value is set against Simpson's rule on the gradient.
"""

import sys

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot import passes
from bayesfoot.passing.models.observed import UNCOMPILED

POINTS = 401
LINES = [((0.2, lam), (0.8, lam)) for lam in (1, 3.5, 7)]
LINES += [((sigma, 1), (sigma, 7)) for sigma in (0.2, 0.3, 0.8)]


def main(kicks: str) -> None:
    observed, at = passes.Receptions.of(kicks), pt.dvector()
    complete = pm.Bernoulli.dist(observed.completion(sigma=at[0], lam=at[1]))
    totals = {
        "receiver": observed.log_likelihood(sigma=at[0], lam=at[1]),
        "completion": pm.logp(complete, observed.complete).sum(),
    }
    for name, total in totals.items():
        function = pm.compile([at], [total, pt.grad(total, at)], mode=UNCOMPILED)
        for start, end in LINES:
            line = np.linspace(start, end, POINTS)
            values, gradients = map(np.array, zip(*map(function, line), strict=True))
            slopes = gradients @ (line[1] - line[0])
            missed = np.diff(values[::2]) - (slopes[:-1:2] + 4 * slopes[1::2] + slopes[2::2]) / 3
            print(f"{name}, from {start} to {end}: {abs(missed).max():.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
