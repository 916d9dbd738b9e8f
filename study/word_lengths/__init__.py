"""The fewest bits that still learn, measured and guaranteed. Start at `sizing`."""
