"""How agents reach the store: the MCP server, hooks and host set-up. None of it holds a rule."""
