"""The perceptron rule, and the runs and results around it. Start at `loops`."""
