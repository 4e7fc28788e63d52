"""Changes that other programs made, held against what the person last saw."""
