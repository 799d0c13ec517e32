"""Results written out as files in other formats."""
