"""The bit-exact golden model, its number formats and its data sets. `__init__.pyi` lists the names."""

import lazy_loader

# Loaded on first use, so that `fixtron --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
