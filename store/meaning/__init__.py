"""Search by meaning. Only `meaning` and `installed` can be imported without the extra."""
