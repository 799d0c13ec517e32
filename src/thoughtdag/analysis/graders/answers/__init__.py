"""Finding the mathematical answer in a text, and deciding whether two answers are equal."""
