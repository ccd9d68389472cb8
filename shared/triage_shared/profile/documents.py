"""Reads a YAML file into a model, naming each problem's line."""

import re
from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from yaml.reader import ReaderError

from triage_shared.errors import UserError
from triage_shared.text.tables import read_text

M = TypeVar("M", bound=BaseModel)
Place = tuple[str | int, ...]

_PLAINLY = {
    "extra_forbidden": "no such key",
    "missing": "this key is missing",
    "tuple_type": "must be a list, as in [one, two]",
    "dict_type": "must be keys with values, as in {key: value}",
    "model_type": "must be keys with values, as in {key: value}",
    "string_type": "must be text; put quotes around it",
}


class _Loader(yaml.CSafeLoader):
    """Keys and dates stay as they were typed, so that a category may be called `no` or `007`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        self.flatten_mapping(node)
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _not_yaml(error: yaml.MarkedYAMLError, text: str) -> str:
    """Describes a YAML error by line and cause, with a hint if the line has unquoted braces."""
    line = error.problem_mark.line if error.problem_mark else 0
    why = ", ".join(filter(None, [error.context, error.problem]))
    if re.search(r"\{[{}%]", "".join(text.split("\n")[line : line + 1])):
        why += "; put quotes around text that holds braces"
    return f"{line + 1}: not valid YAML: {why}"


class Document(Generic[M]):
    """A loaded file. `value` is None if the file has no usable shape.

    Otherwise wrong entries are left out, so that the checks across entries still run and every
    problem is listed at once.
    """

    def __init__(self, path: Path, model: type[M], problems: list[str]) -> None:
        self._name, self._problems = path.name, problems
        self._root: yaml.Node | None = None
        self.value: M | None = None
        self.dropped: set[Place] = set()
        try:
            loader = _Loader(text := read_text(path))
            self._root = loader.get_single_node()
            self._find_repeats(self._root)
            data = loader.construct_document(self._root) if self._root else {}
        except FileNotFoundError:
            problems.append(f"{path.name}: the file is missing")
        except OSError as error:
            problems.append(f"{path.name}: {error.strerror}")
        except ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            problems.append(f"{path.name}:{line}: not valid YAML: {error.reason}")
        except (RecursionError, ValueError, KeyError):
            problems.append(f"{path.name}: not valid YAML: it holds itself, or a mistagged value")
        except UserError as error:
            problems.append(str(error))
        except yaml.MarkedYAMLError as error:
            problems.append(f"{path.name}:{_not_yaml(error, text)}")
        else:
            self.value = self._validate(model, data)

    def report(self, place: Place, message: str) -> None:
        node = self._root
        for key in place:
            if isinstance(node, yaml.MappingNode):
                node = next((value for name, value in node.value if name.value == key), node)
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                node = node.value[key]
        line = node.start_mark.line + 1 if node else 1
        parts = (f"{self._name}:{line}", ".".join(map(str, place)), message)
        self._problems.append(": ".join(filter(None, parts)))

    def _find_repeats(self, node: yaml.Node | None) -> None:
        if isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._find_repeats(item)
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    line = key.start_mark.line + 1
                    self._problems.append(f"{self._name}:{line}: `{key.value}` is given twice")
                seen.add(str(key.value))
                self._find_repeats(value)

    def _validate(self, model: type[M], data: Any) -> M | None:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for problem in error.errors():
                message = _PLAINLY.get(problem["type"], problem["msg"])
                if problem["input"] is None and problem["type"] != "extra_forbidden":
                    message = "needs a value"
                self.report(problem["loc"], message.removeprefix("Value error, "))
                self.dropped.add(problem["loc"][:2])
        try:
            for place in self.dropped:
                if len(place) == 1:
                    del data[place[0]]
                elif isinstance(place[1], int):  # A placeholder keeps the indexes of later entries.
                    data[place[0]][place[1]] = {"id": str(place[1])}
                else:
                    del data[place[0]][place[1]]
            return model.model_validate(data)
        except (ValidationError, LookupError, TypeError):
            return None
