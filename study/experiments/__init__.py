"""The classic studies, for teaching. Start at `catalogue`."""
