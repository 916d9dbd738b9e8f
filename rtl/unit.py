"""The update unit: the multiply-accumulate pipeline between two streams."""

from .primal import PrimalTrainer


class UpdateUnit(PrimalTrainer):
    """The primal trainer with no row memory, for a `unit` core. It learns online, or predicts."""
