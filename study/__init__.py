"""Fixed point against float. Matplotlib, joblib, SciPy and the simulators are imported only when used."""

from .campaign.verdicts import Campaign
from .campaign.verification import verify
from .comparison.grid import compare
from .comparison.report import Comparison, write_report
from .diagnosis import Diagnosis, diagnose
from .experiments.catalogue import run_experiments, write_experiments
from .experiments.findings import Findings
from .parallel import map_jobs
from .word_lengths.sizing import size
from .word_lengths.summary import Sizing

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
