"""Memory servers as locations. A new kind is one module with an `Api`, and a layout.

`values`, `records` and `*_records` use no network.
"""
