"""Scenes: descriptions of a graph to draw, independent of the renderer. Pages and pictures draw the same scenes."""
