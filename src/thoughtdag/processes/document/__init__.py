"""Reading a process document, and compiling it into a graph."""
