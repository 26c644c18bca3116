"""Determines what a field's lists contain: separate texts, or the sentences of one text."""

from sumbench.errors import SumbenchError
from sumbench.io.aliases import ALL_ALIASES, Role, normalize_name
from sumbench.io.fields import Field
from sumbench.io.schema import Schema
from sumbench.io.table import TEXT
from sumbench.io.values import join_texts
lazy from sumbench.text.segmentation.sentence_rules import insert_sentence_breaks

# Fractions of list items that are one sentence. Splitters disagree, so sentence lists are below 1.
_MAX_FRACTION_FOR_TEXTS, _MIN_FRACTION_FOR_SENTENCES = 0.3, 0.6


def _is_reference_split(
    schema: Schema, field: Field, name: str, source: Field | None
) -> bool | None:
    """Return None if lists of single sentences are ambiguous."""
    sources = [f for f in schema.filter_by_alias(*ALL_ALIASES["source"]) if f.is_prose]
    source = source or next((f for f in sources if f.path != field.path), None)
    if source and (source.is_nested or has_sentence_lists(schema, source, "source")):
        return True if name == "summary" else None
    # Most data sets have a fixed number of references, whereas sentence counts vary.
    lengths = [len(items) for items in field.lists if len(items) > 1]
    return None if len(set(lengths)) > 2 and len(lengths) >= 20 else False


def has_sentence_lists(
    schema: Schema, field: Field, role: Role, source: Field | None = None
) -> bool:
    """Decide by flag, else by name, else by the items. `source` is that of a reference field."""
    name = normalize_name(field.path[0] if "*" in field.path else field.last_name)
    if role != "summary" and (requested := getattr(schema.reading, f"{role}_list")):
        return bool(requested == "sentences")
    if role == "reference" and name in ("highlights", "abstract", "abstract_text"):
        return True
    texts = [join_texts(x).strip()[:2000] for items in field.lists if items[1:] for x in items[:50]]
    if not texts or (role == "summary" and (schema.reading.summary_field or field.name == TEXT)):
        return role == "summary"
    if role != "summary" and (name.endswith("s") or field.is_nested):
        return role == "source" and name == "sentences"
    fraction = sum("\n" not in insert_sentence_breaks(x, True) for x in texts) / len(texts)
    if role == "summary":
        if (
            fraction >= _MAX_FRACTION_FOR_TEXTS
            and "*" not in field.path
            and name != "filtered_resps"
        ):
            return True
        first = field.name.replace("*", "0") if "*" in field.path else f"{field.name}.0"
        meanings = "several summaries or the parts of one"
        flags = f"--summary-field {first} for the first, or --summary-field '{field.name}' for all"
    elif role == "source":
        if not _MAX_FRACTION_FOR_TEXTS < fraction < _MIN_FRACTION_FOR_SENTENCES:
            return fraction >= _MIN_FRACTION_FOR_SENTENCES
        meanings, flags = "articles or sentences", "--source-list articles or sentences"
    else:
        if fraction < _MIN_FRACTION_FOR_SENTENCES:
            return False
        if (is_split := _is_reference_split(schema, field, name, source)) is not None:
            return is_split
        meanings = "several references or the sentences of one"
        flags = "--reference-list references or sentences"
    raise SumbenchError(
        f"{schema.table.name}: the lists in '{field.name}' could be {meanings}: pass {flags}."
    )
