"""The analyses of a cluster that the features, the readability rules and the search share."""

from sumbench.systems.learned.ngrams import Ngrams
from sumbench.text.cluster import Cluster
from sumbench.text.context import (
    count_speaker_tokens,
    find_headings,
    find_name_tokens,
    is_technical,
)
from sumbench.text.segmentation.typography import Typography


class Source:
    """A non-empty cluster with its n-gram index, punctuation, names, speakers and headings."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.ngrams = Ngrams(cluster)
        self.typography = Typography(cluster)
        self.is_technical = is_technical(cluster, self.typography)
        self.is_name = find_name_tokens(cluster, self.typography)  # per token
        # Per sentence.
        self.speaker_token_counts = count_speaker_tokens(cluster, self.typography)
        self.is_heading = find_headings(cluster, self.typography) & (self.speaker_token_counts == 0)
        self.is_dialogue = bool(self.speaker_token_counts.any())
