"""Distributions of a possession's length and ending: `simple`, `adjusted`, `mixture` and others."""
