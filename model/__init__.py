"""The bit-exact golden model, its number formats and its data sets."""

from .config import Config
from .dataset import Dataset
from .defaults import configure
from .errors import FixtronError
from .formats import Format
from .loading import load
from .perceptron import Perceptron
from .problem import Problem, prepare
from .result import Result
from .training import train, train_float

__all__ = [
    "Config",
    "Dataset",
    "FixtronError",
    "Format",
    "Perceptron",
    "Problem",
    "Result",
    "configure",
    "load",
    "prepare",
    "train",
    "train_float",
]
