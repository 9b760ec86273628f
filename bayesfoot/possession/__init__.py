"""Possession as a Markov chain, after López Peña (2014)."""
