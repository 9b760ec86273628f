"""Flat tables of events that other libraries and sites write."""
