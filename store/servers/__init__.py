"""Memory servers. `records` and the `*_records` modules only convert, and use no network."""
