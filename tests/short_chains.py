"""Fits that are long enough to test an answer, though not to pass the default diagnostics."""

from unittest.mock import patch

from bayesfoot.inference import diagnostics

SHORT = {"chains": 2, "tune": 250, "draws": 400, "seed": 1}


def lenient():
    """Divergences still fail. benchmarks/leagues.py runs the defaults."""
    return patch.multiple(diagnostics, MIN_ESS=30, MAX_R_HAT=1.1)
