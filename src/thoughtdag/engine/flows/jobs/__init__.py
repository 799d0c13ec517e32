"""The jobs that implement the operators. A job computes the value of one `Thought`."""
