"""Change `config.toml`: settings, and the locations that are attached."""
