"""Detects a mail server's report, and finds which of our messages it is about."""

import re
from itertools import takewhile

from triage_extractor.footers import FIRST_PERSON
from triage_extractor.parsed_mail import ParsedMail
from triage_extractor.phrases import FIELD, FORWARD_SUBJECT
from triage_extractor.senders import NO_REPLY
from triage_schemas.message import Automated
from triage_shared.mail.headers import decode_words

_DAEMON = re.compile(r"mail(?:er)?[ ._-]?daemon|mail[ ._]delivery[ ._](?:sub)?system", re.I)
_POSTMASTER = re.compile(
    r"post_?master|system administrator|^\s*<>\s*$|microsoftexchange\w{20}", re.I
)
_SUBJECT = re.compile(
    r"\W{0,3}(?:undeliver(?:able|ed)|returned (?:mail|e-?mail)|failure notice|non.?deliver"
    r"|(?:mail |message |e-?mail )?delivery (?:status|fail|has failed|notification|report"
    r"|delayed|error)"
    r"|mail system error|(?:message|mail) (?:not|could not be) delivered"
    r"|warning: (?:message|could not)"
    r"|unzustellbar|non remis|non recapitabile|no se puede entregar|onbestelbaar|não é possível"
    r"|メール(?:送信)?エラー|配信不能|退信)",
    re.I,
)
_DIAGNOSIS = re.compile(
    r"\b[45]\d\d[ -]#?[45]\.\d{1,3}\.\d{1,3}\b|^(?:final-recipient|diagnostic-code|reporting-mta):"
    r"|\buser unknown\b|\bunknown user\b|\bno such (?:user|mailbox)"
    r"|\bmailbox (?:is )?(?:full|unavailable)"
    r"|\b(?:message|e-?mail|mail)\b[^.\n]{0,80}(?:could ?n.t|cannot|was ?n.t|was not"
    r"|could not) (?:be )?delivered"
    r"|\bfollowing (?:recipients?|address)|\bdelivery has failed to these|送信できません",
    re.I | re.M,
)
_LIST_NOTICE = re.compile(
    r"\byou are not (?:a )?member|\bduplicated message-id|\bloop alert|awaits moderator approval"
    r"|not allowed to post",
    re.I,
)
_SES_NOTICE = re.compile(r'"notificationType\\?" ?: ?\\?"(Bounce|Complaint|Delivery)')
_ACTION = re.compile(r"^action: *(\w+)", re.I | re.M)
_DELAY_SUBJECT = re.compile(r"\bdelay|^warning\b|still being retried|verzöger|retard", re.I)
_DELAY_TEXT = re.compile(
    r"warning (?:message )?only|only a warning|not yet been delivered|has been delayed"
    r"|will (?:keep|continue) (?:re)?trying|will (?:be )?retr(?:y|ied)|do not need to resend",
    re.I,
)
_GAVE_UP = re.compile(
    r"permanent (?:error|fail|fatal)|\b(?:gave|given|giving) up|stopped trying", re.I
)
_RETURNED_ID = re.compile(
    r"^[> \t]{0,8}(?:original-)?message-id:\s{0,20}(<[!-;=?-~]{1,900}>)", re.I | re.M
)
# A server's own part of a report starts with a status code, a header field, a rule or a quote.
_REPORT_START = re.compile(
    r".*\b[45]\d\d[ -]#?[45]\.\d"
    r"|\s*+(?:[45]\d\d[ -]|>|[-=_*|]{3}|(?:[a-z]++-[a-z-]++|received):)",
    re.I,
)
_SUBJECT_FIELD = re.compile(r"^[> \t]{0,8}subject:(.*)", re.I | re.M)
_STATUS_TYPES = ("message/delivery-status", "message/global-delivery-status")
# A report identifies itself at the top, so only this much of each part is read.
_SCAN_LENGTH = 32_000


def null_sender(email: ParsedMail) -> bool:
    path = email.headers["return-path"].lower()
    return path.replace(" ", "") == "<>" or path.strip("<").startswith("mailer-daemon")


def _evidence(email: ParsedMail, local: str) -> str | None:
    headers = email.headers
    if headers.keyword("content-type") == "multipart/report":
        return "It is a mail server's report."
    if _DAEMON.search(headers["from"]):
        return "It comes from a mail server."
    if "x-failed-recipients" in headers:
        return "It has an X-Failed-Recipients header."
    if FORWARD_SUBJECT.match(email.subject):  # A person has forwarded a bounce to us.
        return None
    if any(file.declared_type in _STATUS_TYPES for file in email.files):
        return "It holds a delivery status."
    list_server = local.endswith(("-admin", "-owner", "-bounces")) and _LIST_NOTICE.search(
        f"{email.subject}\n{email.body[:_SCAN_LENGTH]}"
    )
    if list_server:
        return "It is a mailing list's refusal."
    postmaster = bool(_POSTMASTER.search(headers["from"]))
    unattended = null_sender(email) or headers.keyword("auto-submitted").startswith("auto")
    if not (postmaster or unattended or NO_REPLY.search(local)):
        return None
    body = email.body[:_SCAN_LENGTH]
    titled, diagnosed = _SUBJECT.match(email.subject), _DIAGNOSIS.search(body)
    # A courier's no-reply address also writes "Delivery failed", about a parcel.
    if diagnosed or _SES_NOTICE.search(body) or (titled and (postmaster or null_sender(email))):
        return "It reports on a delivery, from an address that takes no replies."
    return "It comes from a mail server." if postmaster and unattended else None


def _report_text(email: ParsedMail) -> str:
    parts = [file.content[:_SCAN_LENGTH].decode(errors="replace") for file in email.files[:10]]
    return "\n".join([email.body[:_SCAN_LENGTH], *parts])


def _above_report(body: str) -> str:
    lines = body[:_SCAN_LENGTH].split("\n")
    own = takewhile(
        lambda line: not (_REPORT_START.match(line) or FIELD.match(line.strip())), lines
    )
    return "\n".join(own)


def _is_shown_by_person(email: ParsedMail, local: str) -> bool:
    """Returns whether a person wrote above a report: in the first person, from their address."""
    headers, author = email.headers, email.headers["from"]
    from_server = _DAEMON.search(author) or _POSTMASTER.search(author) or NO_REPLY.search(local)
    is_marked = "auto-submitted" in headers or headers.keyword("content-type") == "multipart/report"
    if from_server or is_marked or null_sender(email):
        return False
    return bool(FIRST_PERSON.search(_above_report(email.body)))


def note_above_report(email: ParsedMail) -> str:
    """Returns the words above a bounce's diagnosis, where a person may have added a note.

    Our own returned mail stands below the diagnosis. Lines that repeat its subject are left out.
    """
    subjects = [email.subject, *_SUBJECT_FIELD.findall(_report_text(email))[:10]]
    ours = {decode_words(subject).rpartition(":")[2].strip() for subject in subjects} - {""}
    note = _above_report(email.body)
    if diagnosis := _DIAGNOSIS.search(note):
        note = note[: diagnosis.start()]
    return "\n".join(line for line in note.split("\n") if not any(map(line.__contains__, ours)))


def find_report(email: ParsedMail, local: str) -> Automated | None:
    """Classifies a server's report. `local` is the part of the From address before the @."""
    if not (detail := _evidence(email, local)) or _is_shown_by_person(email, local):
        return None
    text = _report_text(email)
    about = tuple(dict.fromkeys([*_RETURNED_ID.findall(text)[:20], *email.references[-1:]]))
    actions = {action.lower() for action in _ACTION.findall(text)}
    report = email.headers.parameter("content-type", "report-type").lower()
    notice = _SES_NOTICE.search(text)
    if "failed" in actions:
        return Automated(kind="bounce", detail=detail, about=about)
    if (
        report in ("feedback-report", "disposition-notification")
        or actions & {"delivered", "relayed", "expanded", "deliverable"}
        or (notice and notice[1] != "Bounce")
    ):
        return Automated(kind="auto_reply", detail=detail, about=about)
    top = email.body[:1500]
    waiting = _DELAY_TEXT.search(top) and not _GAVE_UP.search(top)
    delay = waiting or _DELAY_SUBJECT.search(email.subject)
    return Automated(
        kind="delay" if "delayed" in actions or delay else "bounce", detail=detail, about=about
    )
