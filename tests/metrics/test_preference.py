"""`preference` with simulated judges whose position bias and length bias are known."""

import json
import random
import re

import numpy as np
import pytest
from scipy.special import expit

from sumbench.datasets.example import Example
from sumbench.metrics.judging.length_control import control_for_length
from sumbench.metrics.metric import Summarized
from sumbench.metrics.preference import preference
from sumbench.systems.system import Output
from tests.helpers.chat_server import ChatServer, build_completion
from tests.helpers.support import read_csv, run_cli, write_file, write_rows

COLUMN_NAMES = ("preference", "preference_lc", "preference_disagreement")


def simulate_judge(choose_winner):
    def respond(request):
        texts = re.findall(r"(?s)<summary_([AB])>\n(.*?)\n</summary_\1>", request.prompt)
        winner = choose_winner(*(text for _, text in texts))
        return build_completion(json.dumps({"reason": "Compared.", "winner": winner}))

    return respond


def choose_by(key):
    return lambda a, b: "tie" if key(a) == key(b) else "A" if key(a) > key(b) else "B"


@pytest.fixture
def server(monkeypatch):
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def compare(pairs):
    """Return the system's mean of each column, the scores and the notes, for (system, baseline)."""
    metric = preference(model="m", retries=0)
    metric.uses_cache = False
    batch = [
        Summarized(
            Example(str(index), [f"Source {index}."], []),
            [Output([text], baseline_text=baseline), Output([baseline or ""])],
        )
        for index, (text, baseline) in enumerate(pairs)
    ]
    scores = metric.score(batch)
    values = {name: np.reshape(column, (-1, 2)) for name, column in scores.values.items()}
    values |= metric.finalize_values(values)
    return [values[name][:, 0].mean() for name in COLUMN_NAMES], scores, metric.get_notes(values)


def test_judge_that_always_chooses_the_first_gives_a_tie(server):
    server.respond = simulate_judge(lambda a, b: "A")
    means, scores, _ = compare([("Good.", "Bad and long.")] * 4)
    assert means == pytest.approx([0.5, 0.5, 1])
    assert scores.details[0]["winners"] == ["system", "baseline"]
    assert scores.details[0]["reasons"] == ["Compared."] * 2
    assert scores.values["preference"][1] == 0.5  # the baseline's own row


def test_position_bias_cancels_and_is_reported(server):
    """On a quarter of the pairs this judge sees no difference, and chooses the second."""
    server.respond = simulate_judge(lambda a, b: "A" if "good" in a and "good" not in b else "B")
    pairs = [("good x", "bad y")] * 5 + [("bad x", "good y")] + [("good x", "good y")] * 2
    assert compare(pairs)[0] == pytest.approx([6 / 8, 6 / 8, 2 / 8])


@pytest.mark.parametrize("quality", [0.0, 1.0])
def test_length_control_recovers_the_win_rate_at_equal_lengths(server, quality):
    def choose_winner(a, b):
        system, baseline = (a, b) if a.startswith("system") else (b, a)
        lengths = len(system.split()), len(baseline.split())
        logit = quality + 6 * (lengths[0] - lengths[1]) / sum(lengths)
        has_won = random.Random(a + b).random() < expit(logit)
        return "A" if has_won == (a == system) else "B"

    server.respond, generator = simulate_judge(choose_winner), random.Random(0)
    pairs = [
        (f"system{index}" + " word" * generator.randint(20, 90), "baseline" + " word" * 35)
        for index in range(400)
    ]
    (raw, controlled, _), _, _ = compare(pairs)
    assert raw > expit(quality) + 0.08
    assert controlled == pytest.approx(expit(quality), abs=0.05)


def test_padding_earns_nothing_from_a_judge_that_prefers_longer_texts(server):
    server.respond = simulate_judge(choose_by(len))
    pairs = [("word " * (30 + extra), "word " * 20) for extra in range(20)]
    (raw, controlled, _), _, notes = compare(pairs)
    assert (raw, controlled) == (1, pytest.approx(0.5, abs=0.05))
    assert "extrapolation for 1 of the systems" in notes[-1]


def simulate_outcomes(generator, example_count, slope):
    differences = generator.normal([0.2, -0.1], 0.15, (example_count, 2))
    wins = generator.random(differences.shape) < expit(np.array([0.5, -0.3]) + slope * differences)
    return wins.astype(float), differences


def test_controlled_rate_converges_to_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    outcomes, differences = simulate_outcomes(np.random.default_rng(0), 5000, 5)
    features = np.column_stack([np.tile(np.eye(2), (5000, 1)), differences.ravel()])
    model = LogisticRegression(alpha=0, fit_intercept=False, tol=1e-8).fit(
        features, outcomes.ravel()
    )
    actual = control_for_length(outcomes, differences, with_fit_error=True).mean(0)
    assert actual == pytest.approx(expit(model.coef_[0, :2]), abs=0.001)


@pytest.mark.parametrize("slope", [0, 5])
def test_interval_of_the_controlled_rate_covers_the_true_rate(slope):
    generator, is_covered = np.random.default_rng(0), []
    for _ in range(300):
        values = control_for_length(*simulate_outcomes(generator, 200, slope), with_fit_error=True)
        errors = np.abs(values.mean(0) - expit([0.5, -0.3]))
        is_covered.append(errors < 1.96 * values.std(0) / 200**0.5)
    assert np.mean(is_covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


def test_identical_and_empty_summaries_need_no_request(server):
    pairs = [("Same.", "Same."), ("", "Text."), ("Text.", ""), ("Baseline failed.", None)]
    outcomes = compare(pairs)[1].values["preference"][::2]
    assert outcomes == pytest.approx([0.5, 0, 1, np.nan], nan_ok=True)
    assert not server.requests


def test_one_readable_order_is_no_score(server):
    server.respond = simulate_judge(lambda a, b: "A" if a == "Good." else "both")
    means, scores, notes = compare([("Good.", "Bad.")])
    assert np.isnan(means).all()
    assert scores.details[0]["winners"] == ["system", None]
    assert "no readable verdict for 1 of the summaries" in notes[1]


def test_run_hides_names_and_requires_a_baseline(server):
    server.respond = simulate_judge(choose_by(lambda text: "good" in text))
    write_rows("data.jsonl", [{"document": f"The river rose {n} feet."} for n in range(4)])
    write_file("acme.txt", "good 1\ngood 2\ngood 3\nbad 4\n")
    write_file("zenith.txt", "bad a\nbad b\nbad c\ngood d\n")
    command = "run --data data.jsonl --outputs acme.txt --outputs zenith.txt --jobs 1"
    command += " --metric preference:model=m --algo lead --max-words 20 --out out"
    assert "--baseline" in run_cli(command, code=2).stderr
    assert not server.requests
    assert re.search(r"acme .* 75\.0", run_cli(f"{command} --baseline zenith").stdout)
    rows = [row for row in read_csv("out/scores.csv") if row["system"] == "acme"]
    assert [float(row["preference"]) for row in rows] == [1, 1, 1, 0]
    assert not re.search("acme|zenith|baseline", "".join(r.prompt for r in server.requests))


def test_correlate_compares_the_summaries_of_an_example_with_each_other(server):
    server.respond = simulate_judge(choose_by(str))
    rows = [
        {"id": n // 3, "system": f"s{n % 3}", "document": f"Text {n // 3}.", "rating": n % 3}
        | {"summary": f"Quality {n % 3}."}
        for n in range(12)
    ]
    write_rows("rated.jsonl", rows)
    stdout = run_cli("correlate rated.jsonl --human rating --metric preference:model=m").stdout
    assert re.search(r"(?i)(preference|win rate) +1\.00", stdout)
    assert len(server.requests) == 4 * 3 * 2
