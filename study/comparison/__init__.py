"""Fixed point beside float, with its charts and report. Start at `grid`."""
