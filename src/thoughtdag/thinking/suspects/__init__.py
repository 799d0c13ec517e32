"""Locating the likely first error of a wrong solution, by comparing it with correct solutions."""
