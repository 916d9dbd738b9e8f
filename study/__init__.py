"""Fixed point against float."""
