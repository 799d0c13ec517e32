"""A run's record read as what happened: its drafts, tool calls, authors and spending, without the plumbing."""
