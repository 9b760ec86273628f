"""The pass model for events alone: a smooth difficulty, and a hierarchy of passers and teams.

Only `fitting` imports PyMC, which answering from a saved fit does without.
"""

FAMILY = "events"
