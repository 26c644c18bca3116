"""`--config`: a TOML file whose keys are the command's flags. Flags override it."""

from pathlib import Path
from typing import Any
lazy import tomllib

import click

from sumbench.errors import SumbenchError, build_unknown_name_error
from sumbench.settings import DEFAULT_DATA
lazy from sumbench.io.streams import read_text

BUDGET_FLAGS = ("max_sentences", "max_words", "max_ratio")
_BUNDLED_CONFIG_DIRECTORY = Path(__file__).parents[1] / "configs"


def load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Top-level keys apply to each command that has them. A command's table overrides them."""
    if path is None or context.resilient_parsing:
        return
    content = _read_toml(_resolve_config_path(path))
    commands = getattr(context.find_root().command, "commands", {})
    tables = {
        name.lower(): value
        for name, value in content.items()
        if name.lower() in commands and isinstance(value, dict)
    }
    # A top-level key of another command is valid. With tables, `out` applies only to `run`.
    ignored_keys = {key for command in commands.values() for key in _get_options(command)}
    ignored_keys -= _get_options(context.command).keys()
    if tables and context.command.name != "run":
        ignored_keys.add("out")
    top_level = {
        key: value
        for key, value in content.items()
        if value is not tables.get(key.lower()) and _normalize_key(key) not in ignored_keys
    }
    context.default_map = _parse_table(context, path, top_level)
    overrides = _parse_table(context, path, tables.get(context.command.name or "", {}))
    if overrides.keys() & set(BUDGET_FLAGS):
        overrides = dict.fromkeys(BUDGET_FLAGS) | overrides
    context.default_map.update(overrides)


def drop_overridden(flags: dict[str, Any]) -> None:
    """Unset the config's values that conflict with a flag on the command line.

    A budget replaces one of any unit, `--limit` and `--sample` replace each other, and other
    `--data` replaces the split and the release.
    """
    context = click.get_current_context()
    explicit = {
        name
        for name in flags
        if context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
    }
    for alternatives in (set(BUDGET_FLAGS), {"limit", "sample"} & flags.keys()):
        if explicit & alternatives:
            flags.update(dict.fromkeys(alternatives - explicit))
    configured_data = (context.default_map or {}).get("data", [DEFAULT_DATA])
    if "data" in explicit and list(flags["data"]) != configured_data:
        flags.update(dict.fromkeys({"split", "release"} - explicit))


def _resolve_config_path(path: Path) -> Path:
    """A bare name that is not a file selects the bundled config of that name."""
    bundled = _BUNDLED_CONFIG_DIRECTORY / f"{path.name}.toml"
    return bundled if not path.is_file() and str(path) == path.name and bundled.is_file() else path


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise SumbenchError(f"{path}: not valid TOML ({error}): fix the file.") from None


def _normalize_key(key: str) -> str:
    return key.lower().replace("_", "-")


def _get_options(command: click.Command) -> dict[str, click.Option]:
    """Return the command's options by flag name, without the dashes."""
    return {
        flag.removeprefix("--"): option
        for option in command.params
        if isinstance(option, click.Option) and option.name != "config"
        for flag in (*option.opts, *option.secondary_opts)
    }


def _parse_table(context: click.Context, path: Path, table: dict[str, Any]) -> dict[str, Any]:
    """Return the table as click's default values, by parameter name."""
    options, defaults = _get_options(context.command), {}
    for raw_key, value in table.items():
        if (key := _normalize_key(raw_key)) not in options:
            raise build_unknown_name_error(f"key in {path}", raw_key, options)
        try:
            defaults[options[key].name or ""] = _parse_value(context, options[key], key, value)
        except click.BadParameter as error:
            raise SumbenchError(f"{path}: {raw_key} is {value!r}: {error.message}") from None
    return defaults


def _parse_value(context: click.Context, option: click.Option, key: str, value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.BadParameter("expected true or false.")
        return value != (f"--{key}" in option.secondary_opts)
    if any(isinstance(item, list | dict | bool) for item in values):
        raise click.BadParameter("expected a string or a number.")
    if len(values) != 1 and not option.multiple and option.name not in BUDGET_FLAGS:
        raise click.BadParameter("expected one value, not a list.")
    texts = list(map(str, values))  # as on the command line, so that 2.5 is not truncated to 2
    default = texts if option.multiple else ",".join(texts)
    option.type_cast_value(context, default)
    return default
