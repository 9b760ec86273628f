"""Tracking: a match as arrays, and how it is read."""
