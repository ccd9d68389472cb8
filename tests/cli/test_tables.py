import sys

import pytest

from triage_cli.operations.console import print_table

CAUSE = "Invalid JSON: expected value at line 1 column 1"


@pytest.fixture
def shown(capsys, monkeypatch):
    def show(columns, *rows, terminal=True):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        print_table(("Id", "Origin", "Cause"), rows)
        return capsys.readouterr().out.splitlines()

    return show


def test_only_the_last_column_wraps(shown):
    assert shown(50, ("D-1", "a b c d e", CAUSE)) == [
        "Id   Origin     Cause",
        "D-1  a b c d e  Invalid JSON: expected value at",
        "                line 1 column 1",
    ]


def test_with_little_room_the_last_column_goes_below(shown):
    assert shown(60, ("D-" + "0" * 20, "tickets.inbound/1@2", CAUSE))[1:] == [
        "D-00000000000000000000  tickets.inbound/1@2",
        f"    {CAUSE}",
    ]


def test_a_pipe_gets_one_line_a_row(shown):
    assert shown(20, ("D-1", "here", CAUSE), terminal=False)[1:] == [f"D-1  here    {CAUSE}"]


def test_wide_letters_keep_the_columns_and_control_characters_go(shown):
    assert shown(80, ("返品", "a\nb", "\x1b[2Jx")) == ["Id    Origin  Cause", "返品  a b      [2Jx"]
