"""Leaves out the predictions whose label is −100, as PyTorch's cross-entropy does.

Nothing here waits for a GPU, so shapes stay as they are, and counts are tensors.
"""

from torch import Tensor

from .user import Unfit

NO_LABEL = -100


def unlabeled(labels: Tensor) -> Tensor | None:
    """Returns a row of flags for each example, or None if it is known that none is set."""
    flags = labels.reshape(len(labels), -1).long() == NO_LABEL
    return None if flags.is_cpu and not flags.any() else flags


def blanked(predictions: Tensor, flags: Tensor | None) -> Tensor:
    """Puts zeros in the flagged rows, which then add nothing to a discrepancy or a curvature."""
    if flags is None:
        return predictions
    if len(predictions) != flags.numel():
        raise Unfit(f"compares outputs that are not a whole batch's, and labels of {NO_LABEL} can't be matched to them")
    return predictions.masked_fill(flags.view(-1, 1), 0)


def per_label(mean: Tensor, flags: Tensor | None) -> Tensor:
    """Turns a mean over all predictions, of which the flagged gave 0, into a mean over the others."""
    return mean if flags is None else mean * flags.numel() / (~flags).sum().clamp(min=1)


def idle_rows(rows: int, signals: Tensor, flags: Tensor) -> Tensor:
    """Returns a column that marks the padding among a layer's rows of inputs: positions with no label and no signal.

    A prompt has no labels either, but it has signals wherever a later position reads it.
    """
    positions = min(rows, len(signals))  # in a grouped convolution, one of the two has a row for each group
    silent = ~signals.reshape(len(flags), positions // len(flags), -1).any(2)
    has_position_for_each_label = silent.shape == flags.shape
    idle = silent & (flags if has_position_for_each_label else flags.any(1, keepdim=True))
    return idle.view(-1, 1).expand(-1, rows // positions).reshape(-1, 1)
