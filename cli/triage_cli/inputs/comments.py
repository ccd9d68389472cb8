"""The conversation on an exported ticket: what the customer wrote, and what an agent replied."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["customer", "agent", "internal"]

# Zendesk, Freshdesk, Help Scout, Intercom and Jira keep comments under these flattened keys.
_LISTS = (
    "comments",
    "conversations",
    "embedded_threads",
    "threads",
    "conversation_parts_conversation_parts",
    "conversation_parts",
    "comment_comments",
)
_TEXT_KEYS = ("plain_body", "body_text", "body", "html_body", "text")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("customer", "end-user", "end_user", "lead", "contact"), "customer"),
    **dict.fromkeys(("admin", "agent", "team", "message", "reply"), "agent"),
    **dict.fromkeys(("note", "lineitem", "bot", "system"), "internal"),
}
_REQUESTER = re.compile(r"(requester|reporter)(_?(account_?)?id|_?e_?mail(_?address)?)?|from")
_REPLY = re.compile(r"(?:(?:last|latest|first)_)?(?:agent_)?(?:reply|response)|agent_answer")
_COMMENT = re.compile(
    r"(?:(?:all|last|latest|public)_)?(customer_|requester_)?"
    r"(?:comments?|repl(?:y|ies)|message|conversation|thread)(?:_\d+)?"
)
_JIRA_CELL = re.compile(r"[^;\n]{0,30}\d:\d\d[^;\n]{0,12};([^;\n]{0,200});(.*)", re.DOTALL)


@dataclass
class Conversation:
    # These are the customer's messages, oldest first.
    written: list[str] = field(default_factory=list)
    reply: str = ""  # This is the first reply that an agent sent.
    files: list[Any] = field(default_factory=list)

    def add(self, role: Role, text: str) -> None:
        if role == "customer" and text.strip():
            self.written.append(text)
        elif role == "agent" and not self.reply:
            self.reply = text.strip()

    def customers_words(self, description: str) -> list[str]:
        """Lists each message once, because the first comment usually repeats the description."""
        texts: dict[str, str] = {}
        for text in filter(str.strip, (description, *self.written)):
            texts.setdefault("".join(text.split()), text)
        return list(texts.values()) or [""]


def _document_text(node: Any, depth: int = 0) -> str:
    """Returns the text of an Atlassian document, which is a tree of blocks."""
    if not isinstance(node, dict) or depth > 50:
        return node if isinstance(node, str) else ""
    children = node.get("content")
    parts = children if isinstance(children, list) else [node.get("text")]
    ending = "\n" * (node.get("type") in ("paragraph", "heading", "hardBreak", "codeBlock"))
    return "".join(_document_text(part, depth + 1) for part in parts) + ending


def without_jira_nesting(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Moves a Jira issue's values out of `fields` to the top level. Other rows are unchanged."""
    if not ("key" in row and isinstance(fields := row.get("fields"), dict)):
        return row
    return fields | {"id": row["key"], "description": _document_text(fields.get("description"))}


def has_comments(row: Mapping[str, Any]) -> bool:
    return any(row.get(name) for name in _LISTS)


def is_comment_column(name: str) -> bool:
    return bool(_REPLY.fullmatch(name) or _COMMENT.fullmatch(name))


def _ids(value: Any) -> set[str]:
    """Returns the values that identify a person, or a list of people."""
    people = value if isinstance(value, list) else [value]
    keys = ("id", "accountId", "email", "emailAddress")
    found = (v for p in people for v in (map(p.get, keys) if isinstance(p, dict) else [p]))
    return {str(one).lower() for one in found if isinstance(one, str | int) and one != ""}


def _inner(comment: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return value if isinstance(value := comment.get(name), dict) else {}


def _author(comment: Mapping[str, Any]) -> set[str]:
    return _ids([comment.get(key) for key in ("author_id", "author", "user_id", "createdBy")])


def _role(comment: Mapping[str, Any], customers: set[str], assignee: set[str]) -> Role:
    author = _inner(comment, "author")
    if comment.get("incoming") is True or _author(comment) & customers:
        # Zendesk makes a customer's comment private if it cannot verify the author.
        return "customer"
    if comment.get("private") is True or False in (comment.get("public"), comment.get("jsdPublic")):
        return "internal"
    if comment.get("part_type") == "note" or comment.get("state") == "draft":
        return "internal"
    if author.get("type") == "user":  # A "user" is a customer in Intercom, but staff in Help Scout.
        return "customer"
    stated = (
        comment.get("type"),
        *map(author.get, ("type", "role", "accountType")),
        _inner(comment, "createdBy").get("type"),
    )
    if role := next((_ROLES[str(word)] for word in stated if str(word) in _ROLES), None):
        return role
    # Someone who was copied in answers by mail, while agents answer in the help desk.
    by_mail = _inner(comment, "via").get("channel") == "email" and not _author(comment) & assignee
    unsigned = not _author(comment) and "incoming" not in comment
    return "customer" if by_mail or unsigned else "agent"


def _listed_comments(cells: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Returns the comments oldest first. Help Scout lists them newest first."""
    for name in _LISTS:
        if isinstance(listed := cells.get(name), list):
            comments = [one if isinstance(one, dict) else {"body": one} for one in listed]
            keys = ("created_at", "createdAt", "created")
            times = [next((str(one[k]) for k in keys if one.get(k)), "") for one in comments]
            order = range(len(comments))
            yield from (
                comments[n] for n in (sorted(order, key=times.__getitem__) if all(times) else order)
            )


def _add_columns(found: Conversation, cells: Mapping[str, Any], customers: set[str]) -> None:
    """Turns comments with no named author into an attachment, which is read for danger."""
    unsigned = []
    for name, cell in cells.items():
        if not (isinstance(cell, str) and cell and is_comment_column(name)):
            continue
        if _REPLY.fullmatch(name):
            found.add("agent", cell)
        elif signed := _JIRA_CELL.fullmatch(cell):
            found.add("customer" if signed[1].lower() in customers else "agent", signed[2])
        elif (match := _COMMENT.fullmatch(name)) and match[1]:
            found.add("customer", cell)
        elif any(cell != cells.get(key, cell) for key in ("body", "description")):
            unsigned.append(cell)
    if unsigned:
        content = base64.b64encode("\n\n".join(unsigned).encode(errors="replace")).decode()
        found.files.append({"filename": "comments.txt", "content_base64": content})


def read_conversation(cells: Mapping[str, Any]) -> Conversation:
    """Reads the conversation from a ticket's flattened fields."""
    found, comments = Conversation(), list(_listed_comments(cells))
    customers = _ids([cell for name, cell in cells.items() if _REQUESTER.fullmatch(name)])
    for name in ("collaborator_ids", "collaborator", "email_cc_ids"):
        customers |= _ids(cells.get(name))
    if comments and comments[0].get("public") and not cells.get("requester_id"):
        customers |= _author(comments[0])  # Zendesk's first comment is the description.
    assignee = _ids(cells.get("assignee_id"))
    for comment in comments:
        role = _role(comment, customers, assignee)
        found.add(
            role, next((_document_text(comment[k]) for k in _TEXT_KEYS if comment.get(k)), "")
        )
        files = comment.get("attachments") or _inner(comment, "_embedded").get("attachments")
        found.files += files if role == "customer" and isinstance(files, list) else []
    _add_columns(found, cells, customers)
    return found
