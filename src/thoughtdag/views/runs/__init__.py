"""What the views derive from a run's record: its drafts, tool calls, costs, and who wrote each step."""
