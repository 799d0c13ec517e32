"""Execution of plans (`run` and `verify`): the only part of the package that starts commands or calls a model."""
