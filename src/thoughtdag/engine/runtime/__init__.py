"""The runtime: the journal, the scheduler, retries, limits and budgets. It holds the store, too."""
