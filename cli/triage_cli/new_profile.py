"""Starts a profile folder: from the starter, from a help desk's export, or as a copy."""

import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from triage_cli.profiles import profile_folder
from triage_cli.terminal import printable
from triage_shared.errors import UserError
from triage_shared.profile import Profile, load_profile
from triage_shared.profile.examples import label_key, labelled_rows, write_examples

_STARTER = Path(__file__).with_name("starter")
_OUT_OF_SCOPE = ("oos", "out_of_scope")
_CATCH_ALLS = ("other", "unknown", "misc", *_OUT_OF_SCOPE)


def _usable_rows(path: Path) -> list[dict[str, str]]:
    rows, left_out = [], []
    for line, row in labelled_rows(path):
        if row["text"] and row["label"]:
            rows.append({"text": row["text"], "label": row["label"]})
        else:
            left_out.append(str(line))
    if left_out:
        lines = ", ".join(left_out[:20]) + ", …" * (len(left_out) > 20)
        print(
            f"{path}: left out {len(left_out)} with no text or label: line {lines}", file=sys.stderr
        )
    return rows


def _categories(rows: list[dict[str, str]]) -> list[str]:
    """Labels that differ only in letter case or spacing are one, in its commonest spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        spellings[label_key(row["label"])][row["label"]] += 1
    return [spellings[key].most_common(1)[0][0] for key in sorted(spellings)]


def start_profile(folder: Path, examples: Path | None, like: str | None) -> Profile:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder")
    if like and examples:
        raise UserError("give --examples or --like, not both")
    if like:
        unwanted = shutil.ignore_patterns("*holdout*", "claims*", "__pycache__")
        shutil.copytree(profile_folder(like), folder, ignore=unwanted, dirs_exist_ok=True)
        return load_profile(folder)
    rows = _usable_rows(examples or _STARTER / "examples" / "tickets.csv")
    if len(names := _categories(rows)) < 2:
        raise UserError(f"{examples}: it takes at least two different labels; found {len(names)}")
    counts = Counter(label_key(row["label"]) for row in rows)
    if len(names) > 20 and len(names) > len(rows) / 2:
        raise UserError(
            f"{examples}: {len(names):,} labels in {len(rows):,} rows are no categories"
        )
    if rare := [name for name in names if counts[label_key(name)] < 3]:
        some = printable(", ".join(rare[:20]))
        print(f"Fewer than 3 examples, too few to learn from: {some}", file=sys.stderr)
    shutil.copytree(_STARTER, folder, dirs_exist_ok=True)
    catch_all = next((name for name in names if label_key(name) in _CATCH_ALLS), None)
    if catch_all and (key := label_key(catch_all)) in _OUT_OF_SCOPE:  # else they count as vague
        rows = [row | {"out_of_scope": str(int(label_key(row["label"]) == key))} for row in rows]
    write_examples(folder / "examples" / "tickets.csv", rows)
    own = {
        "name": folder.resolve().name,
        "classifier": {"encoder": "english", "min_confidence": 0.6, "fallback_category": catch_all},
        "categories": {name: {"priority": "normal"} for name in names},
    }
    with (folder / "profile.yaml").open("a", encoding="utf-8") as file:
        yaml.safe_dump(own, file, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return load_profile(folder)
