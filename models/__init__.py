"""The built-in models, one TOML file each."""
