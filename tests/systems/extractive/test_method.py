import math

import pytest

from sumbench.datasets.example import Example
from sumbench.settings import Budget
from sumbench.systems.registry import find_systems
from tests.helpers.support import build_cluster

SOURCE = "Rain fell. Boats sank."


def generate_output(function, example):
    (system,) = find_systems([function])
    ((output,),) = system.generate([example], [Budget("sentences", 1)])
    return output


def build_example(**fields):
    return Example("e7", [SOURCE], [], fields=fields, cluster=build_cluster(SOURCE))


def test_a_method_receives_the_id_and_a_copy_of_the_fields():
    def by_query(cluster, id, fields):
        query = fields["queries"].pop()[id]
        return [query in sentence for sentence in cluster.sentences]

    example = build_example(queries=[{"e7": "Boats"}])
    assert generate_output(by_query, example).sentences == ["Boats sank."]
    assert example.fields == {"queries": [{"e7": "Boats"}]}
    assert find_systems([by_query])[0].used_fields is None


@pytest.mark.parametrize(
    ("scores", "message"), [([1], "scores of shape (1,)"), ([1, math.nan], "NaN for sentence 1")]
)
def test_invalid_scores_fail_the_example(scores, message):
    def invalid(cluster):
        return scores

    assert message in generate_output(invalid, build_example()).error
