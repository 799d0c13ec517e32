"""The runtime: the journal, the scheduler, retries, limits and budgets. Only this package writes to the store."""
