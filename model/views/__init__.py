"""How data and results are shown: as facts, tables, HTML and figures."""
