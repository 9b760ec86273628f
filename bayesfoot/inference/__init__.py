"""What every model shares: its specification, sampling, diagnostics and the saved fit."""
