"""Bayesian models of possession and passing in football."""
