"""Widgets that draw only their visible lines, and never read text as markup."""
