"""A profile's conditions and templates: Jinja's sandbox, with exact decimals."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextvars import ContextVar
from decimal import Decimal
from functools import cached_property
from operator import getitem
from typing import Any, Self

import jinja2
from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError, nodes
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from triage_shared.profile.locales import Locale, decimal

_AMOUNT = re.compile(r"-?\d+\.\d\d")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# The `money`, `date` and `listed` filters find the current scope's locale here.
_LOCALE: ContextVar[Locale] = ContextVar("locale")
_NO_LOCALE = Locale()
_LOOK_UP = "_item"


def money(value: Any, currency: str = "USD") -> str:
    """Formats an amount in the currency's usual way, for callers that have no profile."""
    return Locale(currency).money(value)


def listed(values: Iterable[Any], conjunction: str = "and") -> str:
    *rest, last = [str(value) for value in values] or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def _where(rows: Iterable[Mapping[str, Any]], **wanted: Any) -> list[Mapping[str, Any]]:
    kept = list(rows)
    for key, value in wanted.items():
        allowed = value if isinstance(value, list) else [value]
        kept = [row for row in kept if row.get(key) in allowed]
    return kept


def _exact(value: Any) -> Any:
    """Converts a record's 12.5 or "12.50" to a decimal, and returns other values unchanged."""
    if type(value) is float or (type(value) is str and _AMOUNT.fullmatch(value)):
        return decimal(value)
    return value


def _operand(value: Any) -> Any:
    return decimal(value) if type(value) is str and _NUMBER.fullmatch(value) else value


def _printable(value: Any) -> Any:
    if value is None or isinstance(value, dict | list | tuple):
        raise UndefinedError("a value is empty" if value is None else "a value is a whole record")
    return value


class _DecimalLiterals(Extension):
    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type == "float":
                yield Token(token.lineno, "string", str(token.value))
                yield Token(token.lineno, "pipe", "|")
                yield Token(token.lineno, "name", "decimal")
            else:
                yield token


class _LazyNames(NodeTransformer):
    """Jinja looks up every name before it starts. This looks one up only when it is reached."""

    def visit_Name(self, node: nodes.Name) -> nodes.Filter:
        scope = nodes.Name("scope", "load")
        return nodes.Filter(scope, _LOOK_UP, [nodes.Const(node.name)], [], None, None)


class _Sandbox(ImmutableSandboxedEnvironment):
    """A record's keys act as attributes, so `order.items` is the order's items."""

    intercepted_binops = frozenset("+-*/")

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Treats numeric text as a number, so "12" times 2 is 24. Division never gives a float."""
        left, right = _operand(left), _operand(right)
        if operator == "/":
            left = decimal(left) if type(left) is int else left
        return super().call_binop(context, operator, left, right)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return {}  # Profiles get no globals.

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute in obj:
            return _exact(obj[attribute])
        if type(obj) is dict and attribute != "get":
            return self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _exact(super().getitem(obj, argument))


_SANDBOX = _Sandbox(undefined=StrictUndefined, extensions=[_DecimalLiterals])
_SANDBOX.filters.update(
    decimal=decimal,
    money=lambda value, currency=None: _LOCALE.get().money(value, currency),
    listed=lambda values: listed(values, _LOCALE.get().words.conjunction),
    where=_where,
    total=lambda rows, key="amount": sum((decimal(row[key]) for row in rows), Decimal("0.00")),
    date=lambda value: _LOCALE.get().written_date(value),
)
_SANDBOX.filters[_LOOK_UP] = getitem
_FOR_CUSTOMERS = _SANDBOX.overlay(finalize=_printable)


class _ReusedContext(threading.local):
    """One context for each thread, because a new one costs more than a usual condition.

    Nested expressions can share it: each reads `scope` first, and writes `value` last.
    """

    def __init__(self) -> None:
        self.names: dict[str, Any] = {}
        self.context = _SANDBOX.from_string("").new_context(self.names, shared=True)


_REUSED = _ReusedContext()


class _JinjaSource:
    """The source is parsed at once, so that mistakes show at start, and compiled on first use."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            tree = self.tree()
        except TemplateSyntaxError as error:
            raise ValueError(f"{error.message} in `{source}`") from None
        for node in tree.find_all(nodes.Filter):
            if node.name not in _SANDBOX.filters:
                raise ValueError(f"no filter is named `{node.name}`")
        for test in tree.find_all(nodes.Test):
            if test.name not in _SANDBOX.tests:
                raise ValueError(f"no test is named `{test.name}`; compare with `==`")
        found = list(tree.find_all(nodes.Name))
        own = {node.name for node in found if node.ctx != "load"}
        own |= {"loop"} if tree.find(nodes.For) else set()
        self.names = frozenset(node.name for node in found) - own
        if any(node.name in ("money", "date", "listed") for node in tree.find_all(nodes.Filter)):
            self.names |= {"currency"}  # Otherwise `{{ 5 | money }}` would count as fixed text.

    def tree(self) -> nodes.Template:
        return _SANDBOX.parse(self.source)

    @classmethod
    def _parse(cls, value: Any) -> Self:
        if not isinstance(value, str | int | float):
            raise ValueError("must be text; put quotes around it")
        return cls(str(value))

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(cls._parse)


def _parse_expression(source: str) -> nodes.Expr:
    if source.lstrip().startswith("{{"):
        raise ValueError("an expression takes no {{ }} around it")
    match _SANDBOX.parse("{{ " + source + " }}"):
        case nodes.Template(body=[nodes.Output(nodes=[expression])]):
            return expression
    raise ValueError(f"`{source}` is more than one expression")


class Expression(_JinjaSource):
    """Gives a value, as in `order.total > 100`."""

    _expression: nodes.Expr

    def tree(self) -> nodes.Template:
        self._expression = _parse_expression(self.source)
        return nodes.Template([nodes.Output([self._expression])])

    @cached_property
    def _compiled(self) -> jinja2.Template:
        """Compiles the expression into the template `{% set value = EXPRESSION %}`."""
        # The visitor changes the tree in place, and two threads may get here at once.
        expression = _LazyNames().visit(_parse_expression(self.source))
        assignment = nodes.Assign(nodes.Name("value", "store"), expression)
        return _SANDBOX.from_string(nodes.Template([assignment], lineno=1))

    def __call__(self, scope: Mapping[str, Any]) -> Any:
        if isinstance(self._expression, nodes.Name):
            return scope[self._expression.name]
        _LOCALE.set(getattr(scope, "locale", _NO_LOCALE))
        _REUSED.names["scope"], context = scope, _REUSED.context
        list(self._compiled.root_render_func(context))
        return context.vars["value"]


class Template(_JinjaSource):
    """Gives text, as in `Order {{ order.id }} has shipped.` Values are never read as templates."""

    _sandbox = _SANDBOX

    @cached_property
    def _compiled(self) -> jinja2.Template:
        return self._sandbox.from_string(self.source)

    def __call__(self, scope: Mapping[str, Any]) -> str:
        if "{" not in self.source:
            return self.source
        _LOCALE.set(getattr(scope, "locale", _NO_LOCALE))
        template, values = self._compiled, {name: scope[name] for name in self.names}
        context = template.new_context(values, shared=True)  # `render` would copy the values.
        return "".join(template.root_render_func(context)).strip()


class Wording(Template):
    """A template that customers read. It fails rather than print `None` or a whole record."""

    _sandbox = _FOR_CUSTOMERS

    def __call__(self, scope: Mapping[str, Any]) -> str:
        try:
            return super().__call__(scope)
        except UndefinedError as error:
            absent = [f"; `{name}` is absent" for name in sorted(self.names) if scope[name] is None]
            raise UndefinedError(f"{error} in `{self.source}`{''.join(absent)}") from None
