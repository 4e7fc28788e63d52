"""The Textual app. It presents the store and holds no rules."""
