"""The person's edits: drafts, saving them, and clashes with other writers."""
