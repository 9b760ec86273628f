"""What the providers' modules are built from."""
