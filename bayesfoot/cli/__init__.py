"""The command line: options and printing. Each command is a few calls of the library."""
