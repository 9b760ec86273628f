"""The pass model for events alone: a smooth difficulty, and a hierarchy of passers and teams."""

FAMILY = "events"
