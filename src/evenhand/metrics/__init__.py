"""Every metric as a function of two arrays, the reference and the prediction, that returns a float.

The arrays are numpy's, or tensors on the CPU. `evenhand metrics` lists the names.

>>> from evenhand import metrics
>>> metrics.dice([[1, 1, 0, 0]], [[0, 1, 1, 0]])
0.5
>>> metrics.hd([[1, 0, 0, 0]], [[0, 0, 0, 1]], spacing=(1, 0.5))
1.5
"""

from typing import TYPE_CHECKING

from evenhand.core.metric import Metric
from evenhand.metrics.registry import COMPUTED

# Where two kinds of task share a name, the function is the first one's.
_FUNCTIONS = {metric.name: metric for metric in reversed(COMPUTED)}
globals().update(_FUNCTIONS)

if TYPE_CHECKING:  # the same names, for editors and type checkers
    from evenhand.metrics.calibration import *
    from evenhand.metrics.classification import *
    from evenhand.metrics.curves import *
    from evenhand.metrics.decisions import *
    from evenhand.metrics.gathered import *
    from evenhand.metrics.lesions import *
    from evenhand.metrics.overlap import *
    from evenhand.metrics.registration import *
    from evenhand.metrics.regression import *
    from evenhand.metrics.shape import *
    from evenhand.metrics.similarity import *
    from evenhand.metrics.surface import *
    from evenhand.metrics.survival import *
    from evenhand.metrics.text import *
else:
    __all__ = ["Metric", *sorted(_FUNCTIONS)]
