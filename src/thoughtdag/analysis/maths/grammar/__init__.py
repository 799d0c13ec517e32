"""The parser of mathematics in plain text, Unicode and LaTeX: tokens, then statements, then expression trees."""
