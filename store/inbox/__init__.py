"""Proposals: the durable queue, the review of one, and the person's decisions."""
