"""Results as text for the terminal, one module for each kind of result."""
