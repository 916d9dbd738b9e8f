"""A core as a processor sees it: its registers and its AXI ports. Start at `register_map`."""
