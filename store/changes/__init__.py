"""The one write path: a change becomes a plan, and a plan is committed."""
