"""Static pictures in SVG, PNG and PDF, drawn by matplotlib."""
