"""Plumbing for files, which knows nothing of memories."""
