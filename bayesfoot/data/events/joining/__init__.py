"""From many files' matches to one event table."""
