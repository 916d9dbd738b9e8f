"""One reader for each kind of file. Start at `choice.py`, which picks among them."""
