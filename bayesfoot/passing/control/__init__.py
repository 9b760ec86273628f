"""Pitch control: the chance of getting a ball left at rest at each spot of the pitch."""
