"""A module for each provider, with its events, match sheets and tracking."""
