"""The one input layer: bytes to text, text to JSON or rows, and a model's output to its thinking and its reply."""
