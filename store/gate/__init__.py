"""The checks that stand between an agent's write and the files."""
