"""Evals: running strategies on a data set, grading and comparing them; and annotating solutions."""
