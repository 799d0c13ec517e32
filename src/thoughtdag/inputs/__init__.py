"""Low-level input: decoding bytes, parsing JSON and tables into rows, and splitting thinking from the reply."""
