"""Flows: the prompts, lazy values and operators from which a graph of model calls is built."""
