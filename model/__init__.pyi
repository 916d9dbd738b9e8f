from .data.dataset import Dataset
from .data.scaling import Scaling
from .errors import FixtronError
from .importing import from_linear
from .learning.online import learn_online
from .learning.perceptron import Perceptron
from .learning.problem import Problem, prepare
from .learning.result import Result
from .learning.training import train, train_float
from .loading import load
from .numbers.config import Config
from .numbers.defaults import configure
from .numbers.formats import Format
from .numbers.options import RuleOptions, TrainingOptions
from .prediction import predict
from .saved import SavedModel, load_model

__all__ = [
    "Config",
    "Dataset",
    "FixtronError",
    "Format",
    "Perceptron",
    "Problem",
    "Result",
    "RuleOptions",
    "SavedModel",
    "Scaling",
    "TrainingOptions",
    "configure",
    "from_linear",
    "learn_online",
    "load",
    "load_model",
    "predict",
    "prepare",
    "train",
    "train_float",
]
