"""Absorbing Markov chains over states that a model's file declares. See docs/automata.md."""
