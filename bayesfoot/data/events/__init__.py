"""The event table: its columns, how it is read, and how matches are joined into one."""
