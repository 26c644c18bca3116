from sumbench.systems.extractive.selection import Selector
from sumbench.systems.learned.model import Model
from sumbench.systems.learned.selector import build_selector
from sumbench.systems.learned.source import Source
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Weight


def learned(
    cluster: Cluster,
    *,
    model: Model | None = None,
    bigrams: Weight = 1.5,
    fill: bool = False,
    context: bool = True,
) -> Selector:
    """Covers the words and bigrams that a small trained model expects in the reference.

    Paper: none (new in sumbench)
    `model` is a file from `sumbench fit`. The default was fitted on news, papers, reports
    and meetings. The other options are as in `coverage`.
    """
    source = Source(cluster)
    estimator = (model or Model.default()).create_estimator(source)
    return build_selector(source, estimator, bigrams, fill, context)
