"""Matplotlib figures, a module for each subject."""
