"""One pane for each tab, and the pages that they show."""
