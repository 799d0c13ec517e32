"""Execution of a compiled process: its steps, conditions, retries and waits."""
