"""The individual checks behind `check_steps`, and the heuristics that read the prose around a statement."""
