"""Plumbing for files and SQLite, which knows nothing of memories."""
