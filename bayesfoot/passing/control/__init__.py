"""Pitch control."""
