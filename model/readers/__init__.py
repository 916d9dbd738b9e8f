"""One reader for each kind of file. `model.loading` picks among them."""
