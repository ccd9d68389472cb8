"""`triage dead-letters`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from triage_cli.options import JsonOption

group = typer.Typer()


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="dead-letters")


@group.callback(invoke_without_command=True)
def dead_letters(context: typer.Context, as_json: JsonOption = False) -> None:
    """List, show and replay the records that could not be read."""
    if not context.invoked_subcommand:
        list_letters(as_json)


@group.command("list")
def list_letters(as_json: JsonOption = False) -> None:
    """List those that have not been replayed."""
    from triage_cli.operations.console import print_table
    from triage_cli.operations.dead_letters import waiting
    from triage_cli.operations.kafka import with_bus
    from triage_shared.kafka.bus import Bus

    rows: list[tuple[str, ...]] = []

    async def collect(bus: Bus) -> None:
        async for letter in waiting(bus):
            if as_json:
                print(letter.model_dump_json())
            else:
                origin = f"{letter.topic}/{letter.partition}@{letter.offset}"
                rows.append((letter.ticket_id, f"{letter.at:%F %T}", origin, letter.cause[:200]))

    with_bus(collect)
    if rows:
        print_table(("Id", "At (UTC)", "Origin", "Cause"), sorted(rows, key=lambda row: row[1]))
    elif not as_json:
        print("No dead letters.")


@group.command()
def show(letter_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Print a record's value: as it is into a file or pipe, and escaped on a terminal."""
    from triage_cli.operations.dead_letters import value_of, waiting
    from triage_cli.operations.kafka import with_bus
    from triage_shared.kafka.bus import Bus

    async def write(bus: Bus) -> None:
        async for letter in waiting(bus, [letter_id]):
            value = await value_of(bus, letter)
            sys.stdout.buffer.write(f"{value!r}\n".encode() if sys.stdout.isatty() else value)

    with_bus(write)


@group.command()
def replay(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...")] = None,
    every: Annotated[bool, typer.Option("--all", help="All that are listed.")] = False,
    value: Annotated[Path | None, typer.Option(help="A mended value for one id.")] = None,
) -> None:
    """Publish records again to the topics that they came from."""
    from triage_cli.operations import dead_letters
    from triage_cli.operations.kafka import with_bus
    from triage_shared.errors import UserError
    from triage_shared.kafka.bus import Bus, BusError

    if bool(ids) == every:
        raise UserError("name the dead letters to replay, or give --all")
    if value and len(ids or ()) != 1:
        raise UserError("--value mends one dead letter: name exactly one")
    mended = value.read_bytes() if value else None

    async def publish(bus: Bus) -> int:
        replayed = failed = 0
        async for letter in dead_letters.waiting(bus, ids or ()):
            try:
                await dead_letters.replay(bus, letter, mended)
                replayed += 1
            except BusError:
                raise
            except UserError as error:
                print(f"triage: {error}", file=sys.stderr)
                failed += 1
        print(f"Replayed {replayed}.")
        return min(failed, 1)

    raise typer.Exit(with_bus(publish))
