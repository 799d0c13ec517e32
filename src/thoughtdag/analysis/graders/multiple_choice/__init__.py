"""Grading multiple choice: a problem's options, and the one that a reply picks."""
