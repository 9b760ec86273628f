"""Checks on a table of events: what has one reading is put right, and the rest is refused."""
