"""Sessions for applications: concurrent runs that share models and budgets, batches of inputs, and event streams."""
