"""Rendering of traces, runs, plans and reports: terminal text, HTML pages, pictures and export formats."""
