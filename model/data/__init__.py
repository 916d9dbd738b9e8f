"""Rows, labels and columns in memory, and the generators. Start at `dataset`."""
