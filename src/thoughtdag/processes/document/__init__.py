"""Parse a process document, and compile it into a graph."""
