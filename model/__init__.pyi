from .config import Config
from .dataset import Dataset
from .defaults import configure
from .errors import FixtronError
from .formats import Format
from .loading import load
from .perceptron import Perceptron
from .prediction import predict
from .problem import Problem, prepare
from .result import Result
from .saved import SavedModel, load_model
from .scaling import Scaling
from .training import train, train_float

__all__ = [
    "Config",
    "Dataset",
    "FixtronError",
    "Format",
    "Perceptron",
    "Problem",
    "Result",
    "SavedModel",
    "Scaling",
    "configure",
    "load",
    "load_model",
    "predict",
    "prepare",
    "train",
    "train_float",
]
