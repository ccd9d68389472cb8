"""`triage key`: keys for programs that use the desk."""

from typing import Annotated, Literal

import typer

group = typer.Typer(help="Manage the keys of programs that use the desk.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="key")


@group.command()
def add(
    name: str,
    kind: Annotated[
        Literal["admin", "assistant"],
        typer.Option(help="`admin` opens /api, and can approve. `assistant` opens only /mcp."),
    ],
) -> None:
    """Print a new key. Only its hash is kept, so it cannot be shown again."""
    from triage_cli.operations.desk import operator, with_store
    from triage_desk.access import keys

    print(with_store(lambda store: keys.add_key(store, operator(), name, kind)))


@group.command("list")
def list_keys() -> None:
    """List the keys by name."""
    from triage_cli.operations.console import print_table
    from triage_cli.operations.desk import with_store
    from triage_desk.access import keys

    found = with_store(keys.list_keys)
    print_table(("Name", "Kind"), [(name, found[name].kind) for name in sorted(found)])


@group.command()
def remove(name: str) -> None:
    """Revoke a key. It applies at once."""
    from triage_cli.operations.desk import operator, with_store
    from triage_desk.access import keys

    with_store(lambda store: keys.remove_key(store, operator(), name))
    print(f"Revoked {name}.")
