"""Markdown text: read leniently, changed by splicing. Nothing here touches a file."""
