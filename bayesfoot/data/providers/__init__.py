"""A module for each provider, and the one way to find and pair their files."""
