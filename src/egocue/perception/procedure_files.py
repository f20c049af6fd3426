"""Reads procedures from JSON, YAML, or a recipe with numbered steps."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.journal import actor_name
from egocue.core.procedures import Caution, Procedure, Step, Support
from egocue.core.text_files import Record, clean_text, json_lines, opens_as_json, read_text, unpacked_name
from egocue.perception.recipes import recipe_record

_FIELDS = {
    "procedure": {"name", "when", "unless", "steps", "warnings", "support"},
    "step": {"id", "text", "needs", "actor", "proof", "optional", "warnings"},
}
_ALIASES = {
    "title": "name",
    "who": "actor",
    "requires": "needs",
    "after": "needs",
    "depends_on": "needs",
    "warning": "warnings",
    "not_when": "unless",
    "prerequisites": "needs",
}

_YAML_STEPS = re.compile(r"(?mi)^[ \t-]*+steps:[ \t]*+\n(?:[ \t]*+(?:#.*)?\n)*+[ \t]*+-\s++(?:\{\s*+)?\w++:")
_YAML_FIELD = re.compile(r"(?mi)(?:^[ \t-]*+|[{,] ?)(?:id|text):")
"""A recipe may have "Steps:" and then "- Optional: sugar", so it takes one of these as well to make a file YAML."""


class _Loader(yaml.BaseLoader):
    """Every scalar but null stays text, so that the ids `no`, `01` and `1.10` stay what they are."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("~", "null", "Null", "NULL") else node.value

    def compose_node(self, parent: Any, index: Any) -> Any:
        # Aliases of aliases could make a small file enormous.
        event, node = self.peek_event(), super().compose_node(parent, index)  # type: ignore[no-untyped-call]
        parts = node.value if node and isinstance(node.value, list) else []
        if isinstance(event, yaml.AliasEvent) and not all(isinstance(part, yaml.ScalarNode) for part in parts):
            raise yaml.MarkedYAMLError(problem="an alias may stand only for texts", problem_mark=node.start_mark)
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = Counter(key.value for key, _ in node.value if isinstance(key.value, str))
        if twice := next((key for key, uses in keys.items() if uses > 1), None):
            raise yaml.MarkedYAMLError(problem=f"duplicate id or field {twice!r}", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def read_procedures(path: Path) -> list[Procedure]:
    """The content decides the format; the name only picks the error."""
    text, name = read_text(path), unpacked_name(path)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if len(text) > limits.PROCEDURE_CHARS:
        raise InputError(f"{path}: longer than the limit of {limits.PROCEDURE_CHARS:,} characters; split it")
    is_yaml = name.endswith((".yaml", ".yml"))
    if name.endswith((".json", ".jsonl")) or (opens_as_json(text) and not is_yaml):
        records = list(json_lines(text, path))
    elif is_yaml or (_YAML_STEPS.search(text) and _YAML_FIELD.search(text)):
        records = list(_yaml_records(text, path))
    else:
        records = [(str(path), recipe_record(text, path))]
    if not records:
        raise InputError(f"{path}: holds no procedure")
    title = re.sub(r"[_\s-]+", " ", Path(path.name[: len(name)]).stem)
    return [_procedure(record, title, str(path) if len(records) == 1 else place) for place, record in records]


def _procedure(record: Record, title: str, place: str) -> Procedure:
    fields = _fields(record, "procedure", place)
    listed = fields.get("steps")
    if isinstance(listed, dict):
        listed = [{"id": key, **(step if isinstance(step, dict) else {"text": step})} for key, step in listed.items()]
    if not isinstance(listed, list) or not listed:
        raise InputError(f'{place}: "steps" must be a list of one step or more')
    if len(listed) > limits.PROCEDURE_STEPS:
        raise InputError(f"{place}: a procedure has 1 to {limits.PROCEDURE_STEPS} steps, not {len(listed):,}")
    steps, warnings = list[Step](), [_warning(each, "", place) for each in _listed(fields.get("warnings"))]
    for number, given in enumerate(listed, 1):
        # Bare sentences are a list, in which each follows the last.
        plain = {"text": given, "needs": [step.id for step in steps[-1:]]}
        step = _fields(given if isinstance(given, dict) else plain, "step", here := f"{place}, step {number}")
        steps.append(_step(step, number, here))
        warnings += [_warning(each, steps[-1].id, here) for each in _listed(step.get("warnings"))]
    support = (_support(each, place) for each in _listed(fields.get("support")))
    edges = {(need, step.id) for step in steps for need in step.needs}
    procedure = Procedure(
        _text(fields.get("name") or title, f"{place}, name", limits.ID_CHARS),
        tuple(steps),
        "; ".join(_text(words, f"{place}, when") for words in _listed(fields.get("when"))),
        tuple(_text(words, f"{place}, unless") for words in _listed(fields.get("unless"))),
        tuple(dict.fromkeys(warnings)),
        tuple(each for each in support if (each.need, each.step) in edges),
    )
    procedure.validate(place)
    return procedure


def _step(fields: Record, number: int, place: str) -> Step:
    needs, optional = fields.get("needs"), str(fields.get("optional") or "false").lower()
    if optional not in ("true", "false", "yes", "no"):
        raise InputError(f'{place}: "optional" must be true or false')
    needs = needs.split(",") if isinstance(needs, str) and _listed(needs) else _listed(needs)
    actor, proof = (
        " ".join(_text(v, f"{place}, {name}") for v in _listed(fields.get(name))) for name in ("actor", "proof")
    )
    return Step(
        _text(next(iter(_listed(fields.get("id"))), number), f"{place}, id", limits.ID_CHARS),
        _text(fields.get("text"), place),
        tuple(dict.fromkeys(_text(need, f"{place}, needs", limits.ID_CHARS) for need in needs)),
        actor and actor_name(actor),
        proof,
        optional in ("true", "yes"),
    )


def _warning(given: object, step: str, place: str) -> Caution:
    fields = {str(key).strip().lower(): v for key, v in given.items()} if isinstance(given, dict) else {"text": given}
    step, when = (
        next((_text(v, f"{place}, warning") for v in _listed(fields.get(n))), default)
        for n, default in (("step", step), ("when", ""))
    )
    runs = str(fields.get("runs", 0))
    return Caution(
        _text(fields.get("text"), f"{place}, warning"),
        step,
        when,
        int(runs) if runs.isdecimal() and len(runs) < 9 else 0,
    )


def _support(given: Any, place: str) -> Support:
    try:
        support = Support(
            str(given["need"]), str(given["step"]), int(given["runs"]), int(given["of"]), float(given["confidence"])
        )
        if 0 <= support.confidence <= 1 and 0 <= support.runs <= support.of:
            return support
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise InputError(f'{place}: "support" is damaged; without it, the prerequisites count as stated by you')


def _fields(given: object, kind: str, place: str) -> Record:
    """Other fields are let be, unless they look like a slip for one that matters."""
    if not isinstance(given, dict):
        raise InputError(f"{place}: expected a {kind} with its fields, such as name and steps")
    fields = {str(key).strip().lower(): value for key, value in given.items()}
    fields = {_ALIASES.get(key, key): value for key, value in fields.items()} | {
        k: v for k, v in fields.items() if k in _FIELDS[kind]
    }
    for key in fields.keys() - _FIELDS[kind]:
        if meant := difflib.get_close_matches(key, _FIELDS[kind] - fields.keys(), 1, 0.8):
            raise InputError(f'{place}: there is no field "{key}"; is it "{meant[0]}"?')
    return fields


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _text(value: object, place: str, limit: int = limits.QUERY_CHARS) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return " ".join(clean_text(str(value) if is_number else value, place, limit).split())


def _yaml_records(text: str, path: Path) -> Iterator[tuple[str, Record]]:
    try:
        documents = [each for document in yaml.load_all(text, _Loader) for each in _listed(document)]
    except yaml.MarkedYAMLError as error:
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1 if error.problem_mark else 1}: not valid YAML ({error.problem})"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: not valid YAML (nested too deep)") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two are for an escape beyond Unicode.
        raise InputError(f"{path}: not valid YAML ({error})") from None
    for number, document in enumerate(documents, 1):
        yield f"{path}, procedure {number}", _fields(document, "procedure", str(path))
