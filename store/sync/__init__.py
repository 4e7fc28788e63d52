"""Keep the home's memories the same on several machines, through a git remote."""
