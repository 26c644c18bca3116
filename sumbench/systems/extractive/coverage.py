from functools import partial

from sumbench.systems.extractive.selection import Selector
from sumbench.systems.learned.formula import estimate_reference
from sumbench.systems.learned.selector import build_selector
from sumbench.systems.learned.source import Source
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Weight


def coverage(
    cluster: Cluster, *, bigrams: Weight = 1.25, fill: bool = False, context: bool = True
) -> Selector:
    """Covers the words and bigrams that occur early, often and in many articles. Needs no model.

    Paper: none (new in sumbench)
    `bigrams` is the value of a matched bigram, in matched words. Under a word budget it
    stops once more text would lower the expected F, unless `fill` is set. With `context`,
    a sentence is selected with those that it depends on, and the lead article comes first.
    """
    source = Source(cluster)
    return build_selector(source, partial(estimate_reference, source), bigrams, fill, context)
