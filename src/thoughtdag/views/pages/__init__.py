"""Self-contained HTML pages: one file holds the data, style and script, and may load nothing else."""
