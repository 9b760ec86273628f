"""The pass models."""
