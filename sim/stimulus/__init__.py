"""What a host does to a core, with the answers that it should get. Start at `commands`."""
