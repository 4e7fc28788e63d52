"""Purge and redaction: what is committed, and the erasure of its traces afterwards."""
