"""Fixed-point formats, and the configuration that fixes every width. Start at `config`."""
