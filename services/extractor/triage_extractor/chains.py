"""Reads a chain of replies and forwards, and separates the request from its context."""

import re
from dataclasses import dataclass, field

from triage_extractor import phrases
from triage_extractor.banners import strip_banners
from triage_extractor.footers import strip_footers
from triage_extractor.history import EarlierMail, split_body
from triage_extractor.inline_answers import below_closing, find_answers
from triage_extractor.senders import Sender, form_writer
from triage_schemas.message import Passage, Place
from triage_shared.mail.addresses import Mailbox, read_mailbox, within
from triage_shared.mail.text import paragraphs

_MOST_LAYERS = 8  # Mail that is nested deeper than this is kept whole.
# This matches empty text, or only a greeting and a name.
_ONLY_COURTESY = re.compile(
    r"(?:[A-Z]\w{1,12}(?: \w{1,12}){0,2},\s*+){0,2}(?:(?<=\n)[A-Z]\w{1,20})?"
)


@dataclass
class Chain:
    text: str = ""
    forwarded: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)
    # The writer may have typed into this history.
    doubtful: list[str] = field(default_factory=list)
    customer: Sender | None = None  # This is the writer of a mail that staff forwarded.

    def extend(self, later: "Chain") -> None:
        """Adds a later message by the same writer."""
        self.text = f"{self.text}\n\n{later.text}".strip()
        self.forwarded += ["", *later.forwarded]
        self.quoted += ["", *later.quoted]
        self.doubtful += later.doubtful

    def passages(self) -> list[Passage]:
        places: dict[Place, list[str]] = {"forwarded": self.forwarded, "quoted": self.quoted}
        return [
            Passage(place=place, text=text)
            for place, lines in places.items()
            if any(lines) and (text := paragraphs(lines))
        ]


def _is_forward(earlier: EarlierMail, subject: str, domains: tuple[str, ...]) -> bool:
    """Outlook gives replies and forwards the same heading, so the subject has to decide."""
    if earlier.forwarded is not None:
        return earlier.forwarded
    if phrases.FORWARD_SUBJECT.match(subject):
        return True
    author = read_mailbox(earlier.author)
    outside = bool(author.address) and not within(author.domain, domains)
    return outside and not phrases.REPLY_SUBJECT.match(subject)


def _outsider(earlier: EarlierMail, body: str, domains: tuple[str, ...]) -> Sender | None:
    """Returns the unverified writer of a forwarded mail, or None if it is one of our staff."""
    author = read_mailbox(earlier.author)
    typed = form_writer(author, earlier.subject, body)
    writer = typed or (Mailbox(author.address) if "@" in author.name else author)
    if not writer.address or within(writer.domain, domains):
        return None
    return Sender(writer, None, typed=bool(typed))


def _is_by(author: str, writer: Mailbox) -> bool:
    named = read_mailbox(author)
    same_name = bool(writer.name) and not named.address and writer.name in author
    return same_name or (bool(named.address) and named.address == writer.address)


def _is_ours(author: str, writer: Mailbox, domains: tuple[str, ...]) -> bool:
    """Returns whether the quoted mail is ours, which is assumed unless it names someone else."""
    named = read_mailbox(author)
    outside = named.address and domains and not within(named.domain, domains)
    return not (outside or _is_by(author, writer))


def _expects_answers(words: str) -> bool:
    return bool(_ONLY_COURTESY.fullmatch(words) or phrases.ANSWERS_BELOW.search(words))


def _read_our_mail(chain: Chain, history: str) -> None:
    """Finds answers typed into our quoted mail. They become the request if there is no other."""
    expected = _expects_answers(chain.text)
    sections = split_body(history)
    answers = find_answers(strip_footers(sections.own)[0], expected)
    if expected:
        chain.text = "\n\n".join(filter(None, [chain.text, *answers.likely]))
    chain.doubtful += answers.possible if expected else [*answers.likely, *answers.possible]
    if sections.quoted and expected:  # Some people mark their answers as quotes.
        chain.doubtful += find_answers(sections.quoted, expected=False).likely
    if sections.earlier:
        chain.doubtful += below_closing("\n".join(sections.earlier.lines))


def read_chain(
    body: str, subject: str, domains: tuple[str, ...], writer: Mailbox, from_staff: bool
) -> Chain:
    chain = Chain()
    answers_us = False
    is_request = True  # This is true while the current layer's words appear to be the request.
    for depth in range(_MOST_LAYERS):
        sections = split_body(body, passing_on=bool(phrases.FORWARD_SUBJECT.match(subject)))
        words, signature = strip_footers(strip_banners(sections.own) if depth else sections.own)
        if is_request:
            # Any text so far is a colleague's note above the customer's mail.
            chain.forwarded += [chain.text, ""]
            chain.text = words
        else:
            chain.forwarded += [words, ""]
        chain.quoted += [signature, "", sections.quoted, ""]
        if not (earlier := sections.earlier):
            author = sections.quoted_author or sections.quoted.partition("\n")[0]
            replies = sections.quoted_author or phrases.REPLY_SUBJECT.match(subject)
            if is_request and sections.quoted and replies and _is_ours(author, writer, domains):
                answers_us = True
                # An editor may add quote marks to what is typed inside a quote.
                if _expects_answers(words):
                    _read_our_mail(chain, sections.quoted)
            break
        body = "\n".join(earlier.lines)
        seeking = from_staff and not chain.customer
        # Staff may pass on a thread in which they had the last word.
        passed_on = _is_forward(earlier, subject, domains) or (seeking and not is_request)
        if not passed_on:
            answers_us = is_request and _is_ours(earlier.author, writer, domains)
            inline = is_request and not answers_us and phrases.ANSWERS_BELOW.search(words)
            (chain.forwarded if inline else chain.quoted).extend([earlier.subject, body])
            if answers_us:
                _read_our_mail(chain, body)
            elif is_request and not inline:  # Nothing shows that we have read these words before.
                chain.doubtful.append(split_body(body).own)
            break
        customer = _outsider(earlier, body, domains) if seeking else None
        is_request, chain.customer = bool(customer), chain.customer or customer
        subject, writer = earlier.subject, customer.mailbox if customer else writer
        chain.forwarded.append(subject)
    else:
        chain.forwarded.append(body)
    if not (chain.text or any(chain.forwarded) or answers_us):
        # The request can only be in the quoted text.
        chain.forwarded, chain.quoted = chain.quoted, []
    return chain
