"""The kick table: how it is read, and how it is extracted from tracking and events."""
