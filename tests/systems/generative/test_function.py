"""The arguments and results of a user's generative function."""

from sumbench.datasets.example import Example
from sumbench.settings import Budget
from sumbench.systems.generative.function import FunctionSystem

EXAMPLE = Example("a", ["It rose."], [], "Flood", {"tags": ["rain"]})


def summarize(function, **options):
    return FunctionSystem(function, options).generate([EXAMPLE], [Budget("words", 30)])[0][0]


def test_function_gets_copies_of_the_inputs_that_it_names():
    def describe(articles, id, title, fields, budget, prefix=""):
        fields["tags"].append("roads")
        return [prefix + id, title, *fields["tags"], f"{budget + 1} {budget.unit}", articles.pop()]

    expected = ["#a", "Flood", "rain", "roads", "31 words", "It rose."]
    assert summarize(describe, prefix="#").sentences == expected
    assert (EXAMPLE.articles, EXAMPLE.fields) == (["It rose."], {"tags": ["rain"]})


def test_result_of_another_type_fails_the_example():
    assert "expected the summary as a str, got int" in summarize(lambda articles: 5).error
