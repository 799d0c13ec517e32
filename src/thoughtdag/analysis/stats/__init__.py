"""Statistics over many audited traces: metrics, summaries, votes and paired tests."""
