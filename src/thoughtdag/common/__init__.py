"""Small modules that any part may use."""
