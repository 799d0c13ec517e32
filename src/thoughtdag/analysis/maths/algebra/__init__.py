"""Evaluation of expression trees, and algebra on equations, within a fixed budget of work."""
