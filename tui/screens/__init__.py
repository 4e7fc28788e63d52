"""What opens over the panes. Each is imported on first use."""
