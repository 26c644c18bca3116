from itertools import accumulate

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sumbench.text.hash_table import factorize, find_first_occurrences


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1)))
def test_factorize_matches_a_dict(keys):
    ids = {}
    expected = [ids.setdefault(key, len(ids)) for key in keys]
    assert factorize(np.array(keys, np.int64)).tolist() == expected


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=3)))
def test_find_first_occurrences_matches_list_index(segments):
    values = np.array([value for segment in segments for value in segment], np.int64)
    offsets = np.array([0, *accumulate(map(len, segments))])
    assert find_first_occurrences(values, offsets).tolist() == list(map(segments.index, segments))
