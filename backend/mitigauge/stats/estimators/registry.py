"""Lists the statistical methods by name."""

from mitigauge.stats.estimators.base import Estimator
from mitigauge.stats.estimators.ministat import MinistatEstimator
from mitigauge.stats.estimators.moderated import ModeratedEstimator
from mitigauge.stats.estimators.trials import TrialsEstimator
from mitigauge.stats.model import Method

# A new name must also go into `Method`, or mypy fails. The API and the command line take their choices from that
# type, which is kept apart so that they can start without loading numpy.
ESTIMATORS: dict[Method, Estimator] = {
    "moderated": ModeratedEstimator(),
    "trials": TrialsEstimator(),
    "ministat": MinistatEstimator(),
}
