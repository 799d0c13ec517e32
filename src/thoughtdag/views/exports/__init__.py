"""Export of traces, graphs and audit tables to other file formats."""
