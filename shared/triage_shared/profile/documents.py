"""Reads a YAML file into a model, naming each problem's line."""

from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from triage_shared.errors import UserError
from triage_shared.tables import read_text

M = TypeVar("M", bound=BaseModel)
Place = tuple[str | int, ...]


class Document(Generic[M]):
    """`value` is None where the file has no usable shape.

    Otherwise it is the file less any entries that were wrong, so that the checks across entries
    still run and every problem is listed at once.
    """

    def __init__(self, path: Path, model: type[M], problems: list[str]) -> None:
        self._name, self._problems = path.name, problems
        self._root: yaml.Node | None = None
        self.value: M | None = None
        self.dropped: set[Place] = set()
        try:
            loader = yaml.CSafeLoader(read_text(path))
            self._root = loader.get_single_node()
            self._find_repeats(self._root)
            data = loader.construct_document(self._root) if self._root else {}
        except FileNotFoundError:
            problems.append(f"{path.name}: the file is missing")
        except UserError as error:
            problems.append(str(error))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problems.append(f"{path.name}:{line}: not valid YAML: {error.problem}")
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
        self._problems.append(f"{self._name}:{line}: {'.'.join(map(str, place))}: {message}")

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
                unknown = problem["type"] == "extra_forbidden"
                message = problem["msg"].removeprefix("Value error, ")
                self.report(problem["loc"], "no such key" if unknown else message)
                self.dropped.add(problem["loc"][:2])
        try:
            for place in self.dropped:
                if len(place) == 1:
                    del data[place[0]]
                elif isinstance(place[1], int):  # a stand-in keeps later entries at their places
                    data[place[0]][place[1]] = {"id": str(place[1])}
                else:
                    del data[place[0]][place[1]]
            return model.model_validate(data)
        except (ValidationError, LookupError, TypeError):
            return None
