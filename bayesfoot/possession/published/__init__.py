"""A published table of estimates, in place of events."""
