"""Random cores on troublesome data, hardware against the model. Start at `verification`."""
