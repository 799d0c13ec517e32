"""Finding the step at which a wrong solution parts from right ones."""
