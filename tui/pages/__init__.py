"""How each thing in the store looks, as a row and as a page. Nothing here acts on it."""
