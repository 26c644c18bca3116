"""`sumbench fit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sumbench.api.corpus_settings import (
    log_load_report,
    resolve_corpus_language,
    resolve_preparation,
)
from sumbench.datasets import LoadedCorpus, find_named_dataset, load_corpus
from sumbench.errors import SumbenchError, import_extra
from sumbench.inference.checkpoint import Checkpoint
from sumbench.inference.devices import resolve_device
from sumbench.io.options import Reading
from sumbench.settings import PathLike, Preparation, as_list, validate_choice, validate_count
from sumbench.systems.learned.fitting import fit_model
from sumbench.systems.learned.neural_model import DEFAULT_ENCODER
from sumbench.systems.learned.training_set import Dataset, TrainingSet
from sumbench.text.language import Language
from sumbench.utils.argument_types import validate_argument_types
from sumbench.utils.filesystem import write_file_atomically
lazy from sumbench.systems.learned.encoder.tuning import Tuner

_DEFAULT_BATCH_SIZE = 4


@validate_argument_types
def fit(
    data: PathLike | Sequence[PathLike] = "multi-news",
    *,
    out: PathLike = "model.npz",
    force: bool = False,
    method: str = "learned",
    weight: Sequence[float] = (),
    encoder: str | None = None,
    init: PathLike | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    ref: PathLike | Sequence[PathLike] = (),
    split: str | None = None,
    release: str | None = None,
    limit: int | None = None,
    sample: int | None = None,
    language: str = "auto",
    reading: Reading = Reading(),
    preparation: Preparation = Preparation(),
    seed: int = 0,
    progress: bool = False,
) -> Path:
    """Fit a model for `learned:model=PATH` or `neural:model=PATH`, on one or more data sets.

    A named data set gives its train split, and `weight` has a sampling factor for each data set.
    An interrupted `neural` fit resumes from its
    checkpoint when the call is repeated.
    """
    path, sources, references = Path(out), as_list(data) or ["multi-news"], as_list(ref)
    validate_choice("--method", method, ("learned", "neural"))
    validate_count("--seed", seed, 0)
    validate_count("--steps", steps)
    validate_count("--batch-size", batch_size)
    if method != "neural" and (encoder or init or steps or batch_size or device):
        raise SumbenchError(
            "--encoder, --init, --steps, --batch-size and --device apply only to neural: "
            "add --method neural."
        )
    if path.is_dir() or (path.exists() and not force):
        raise SumbenchError(f"{path} exists: give another --out, or --force to replace a file.")
    if weight and (len(weight) != len(sources) or not all(0 < each <= 1000 for each in weight)):
        raise SumbenchError(
            f"--weight is {', '.join(map(str, weight))}: give one number above 0 and at most 1000 "
            f"for each of the {len(sources)} --data values."
        )
    reading.validate_files([*sources, *references])
    if references and len(sources) > 1:
        raise SumbenchError(
            f"--ref cannot be combined with {len(sources)} --data values: put the references "
            "into the data files."
        )

    tuner = None
    if method == "neural":  # before the data is read, so that a wrong name fails at once
        import_extra("torch", "models")
        checkpoint = Checkpoint.resolve(encoder or DEFAULT_ENCODER)
        device = resolve_device(device or "auto")
        tuner = Tuner(checkpoint, seed, device, batch_size or _DEFAULT_BATCH_SIZE)
        if init:
            tuner.load_initial_weights(Path(init))
    options = {"release": release, "limit": limit, "sample": sample, "seed": seed}
    loaded = [
        _load_training_data(
            source, references, split, reading=reading, progress=progress, **options
        )
        for source in sources
    ]
    resolved_language = _resolve_common_language(loaded, language)
    if tuner and not encoder and resolved_language.code != "en":
        raise SumbenchError(
            f"the default encoder reads English, and the data is {resolved_language.name.title()}: "
            "give an --encoder for that language."
        )
    datasets = [
        Dataset(
            each.corpus, resolve_preparation(preparation, each.corpus, resolved_language), factor
        )
        for each, factor in zip(loaded, weight or [1.0] * len(loaded), strict=True)
    ]

    state_path = path.with_name(f"{path.name}.checkpoint")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        training_set = TrainingSet(datasets, resolved_language, seed, progress)
        model = fit_model(training_set)
        content = tuner.tune(training_set, model, state_path, steps) if tuner else model.data
        write_file_atomically(path, content)
        if tuner:
            state_path.unlink(missing_ok=True)
    except OSError as error:
        raise SumbenchError(
            f"{path} cannot be written ({error.strerror}): give another --out."
        ) from None
    return path


def _load_training_data(
    source: Any, references: Sequence[Any], split: str | None, **options: Any
) -> LoadedCorpus:
    dataset = find_named_dataset(source, references, split)
    if dataset and dataset.splits and not split:
        split = "train"
    loaded = load_corpus(source, ref=references, split=split, **options)
    if not loaded.corpus.has_references:
        raise SumbenchError(
            f"{loaded.corpus.name} has no references to learn from: give them with --ref, or name "
            "their field with --reference-field."
        )
    return loaded


def _resolve_common_language(loaded: Sequence[LoadedCorpus], requested: str) -> Language:
    languages = [resolve_corpus_language(each.corpus, requested) for each in loaded]
    for each, language in zip(loaded, languages, strict=True):
        log_load_report(each, language)
        if language.code != languages[0].code:
            raise SumbenchError(
                f"{loaded[0].corpus.name} is {languages[0].name.title()} and {each.corpus.name} is "
                f"{language.name.title()}: fit a model for each, or set --language."
            )
    return languages[0]
