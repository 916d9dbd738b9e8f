"""The four simulators, their harnesses and the cache of builds. Start at `runners`."""
