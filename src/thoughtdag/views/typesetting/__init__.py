"""Typesetting of prose with LaTeX in it: finding the formulas, converting them to MathML, and wrapping lines."""
