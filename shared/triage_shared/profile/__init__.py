"""A business as data: one folder, checked whole before anything runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from triage_shared.errors import UserError
from triage_shared.profile.coherence import incoherent
from triage_shared.profile.documents import Document, Place
from triage_shared.profile.examples import Example, example_files, read_examples
from triage_shared.profile.model import Config, Replies
from triage_shared.profile.policies import PolicyLine, read_policies
from triage_shared.profile.references import References
from triage_shared.profile.version import version_of
from triage_shared.text.tables import column_key


class ProfileError(UserError):
    def __init__(self, folder: Path, problems: list[str]) -> None:
        count = f"{len(problems)} problem{'s' * (len(problems) > 1)}"
        super().__init__("\n  ".join([f"the profile in {folder} has {count}:", *problems]))
        self.problems = problems


@dataclass(frozen=True, eq=False)
class Profile:
    folder: Path
    config: Config
    replies: Replies
    policies: dict[str, PolicyLine]
    examples: list[Example]
    version: str = ""

    @property
    def slug(self) -> str:
        """Returns the business's name in a form that is safe for a file name."""
        return column_key(self.config.name)[:80]

    @property
    def articles_path(self) -> Path:
        return _articles_path(self.folder, self.config)

    @property
    def default_team(self) -> str:
        return next(iter(self.config.teams))

    @property
    def on_call_team(self) -> str:
        """Returns the first on-call team that an urgent rule names, or else the first on call."""
        teams = self.config.teams
        named = [rule.team for rule in self.config.rules if rule.check == "urgent" and rule.team]
        return next(name for name in (*named, *teams) if teams[name].on_call)

    @property
    def fallback_category(self) -> str:
        return self.config.classifier.fallback_category or next(reversed(self.config.categories))

    def reject(self, problems: Iterable[tuple[Place, str]]) -> None:
        """Raises `ProfileError` for any problems that a service finds in `profile.yaml`."""
        if found := list(problems):
            lines: list[str] = []
            document = Document(self.folder / "profile.yaml", Config, lines)
            for problem in found:
                document.report(*problem)
            raise ProfileError(self.folder, lines)


def _articles_path(folder: Path, config: Config) -> Path:
    return folder / Path(config.articles or "help").expanduser()


def load_profile(folder: Path) -> Profile:
    """Raises `ProfileError` with every problem, each with its file and line."""
    problems: list[str] = []
    settings = Document(folder / "profile.yaml", Config, problems)
    wording = Document(folder / "replies.yaml", Replies, problems)
    policies = read_policies(folder, problems)
    config, replies = settings.value, wording.value
    standard = Document(config.local.words.replies, Replies, problems).value if config else None
    examples: list[Example] = []
    if config:
        references = References(config, settings.dropped)
        for problem in (*references.in_config(), *incoherent(config, settings.dropped)):
            settings.report(*problem)
        if config.articles and not (articles := _articles_path(folder, config)).exists():
            settings.report(("articles",), f"there is no {articles}")
        if replies and standard:
            named = [*standard.replies, *replies.replies, *(str(p[-1]) for p in wording.dropped)]
            for problem in references.replies_of_rules(named):
                settings.report(*problem)
            for problem in references.in_replies(replies, policies):
                wording.report(*problem)
        if not any(place[0] == "categories" for place in settings.dropped):
            examples = read_examples(example_files(folder), config, policies, problems)
            taught = {example.label for example in examples}
            untaught = [name for name in config.categories if name not in taught]
            if untaught and len(config.categories) > 1:
                problems.append(f"examples/: no example is labelled {', '.join(untaught)}")
    if problems or not (config and replies and standard):
        raise ProfileError(folder, problems)
    completed = {
        "phrases": standard.phrases | replies.phrases,
        "replies": standard.replies | replies.replies,
    }
    replies = replies.model_copy(update=completed)
    return Profile(folder, config, replies, policies, examples, version_of(folder))
