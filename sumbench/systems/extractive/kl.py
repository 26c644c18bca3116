import numpy as np

from sumbench.systems.extractive.selection import Selection, Selector
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Positive


def kl(cluster: Cluster, *, smoothing: Positive = 0.5) -> Selector:
    """Keeps the summary's word distribution close to the source's.

    Paper: Haghighi and Vanderwende 2009
    Each step minimizes KL(source || summary) over all source terms; `smoothing` is added to each
    term's count in the summary. A sentence's score is the negated divergence.
    """
    counts, terms = cluster.counts.data, cluster.counts.indices
    is_present = cluster.term_frequencies > 0
    probabilities = cluster.term_frequencies / max(counts.sum(), 1)
    present_probabilities, entry_probabilities = probabilities[is_present], probabilities[terms]
    lengths = cluster.sum_by_sentence(counts)

    def select(selection: Selection) -> None:
        summary_counts = np.full(len(probabilities), smoothing)
        while selection.is_open:
            # A sentence changes only its own terms and the total, so the rest is summed once.
            present_counts = summary_counts[is_present]
            divergence = present_probabilities @ np.log(present_probabilities / present_counts)
            entry_gains = entry_probabilities * np.log1p(counts / summary_counts[terms])
            totals = np.maximum(present_counts.sum() + lengths, smoothing)
            scores = cluster.sum_by_sentence(entry_gains) - divergence - np.log(totals)
            if (index := selection.take_best(scores)) is not None:
                entries = cluster.counts.get_row_slice(index)
                summary_counts[terms[entries]] += counts[entries]

    return select
