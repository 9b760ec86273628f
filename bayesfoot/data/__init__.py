"""From files to tables, and the data that ships with the package."""
