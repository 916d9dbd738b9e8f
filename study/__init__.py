"""Fixed point against float. Matplotlib, joblib, SciPy and the simulators are imported only when used."""

from .campaign import Campaign, verify
from .comparison import Comparison, compare
from .diagnosis import Diagnosis, diagnose
from .experiments import run_experiments, write_experiments
from .findings import Findings
from .parallel import map_jobs
from .report import write_report
from .sizing import Sizing, size

__all__ = [
    "Campaign",
    "Comparison",
    "Diagnosis",
    "Findings",
    "Sizing",
    "compare",
    "diagnose",
    "map_jobs",
    "run_experiments",
    "size",
    "verify",
    "write_experiments",
    "write_report",
]
