"""The parts that the cores are made of. Start at `pipeline`, then `weights`."""
