"""Detects mail that a machine wrote, from one strong sign or two weak ones."""

import re

from triage_extractor.bounces import find_report, null_sender
from triage_extractor.parsed_mail import ParsedMail
from triage_extractor.phrases import REPLY_SUBJECT
from triage_extractor.senders import NO_REPLY, Sender
from triage_schemas.message import Automated
from triage_shared.mail.addresses import Mailbox

_TAG = r"\s*+(?:\[(?:ext\w*|spam)\]\s*+)?[\[(*]{0,3}"
_AFTER = r"\s?(?:[:：\])*]|[-–] |re:|$)"
_AUTO_SUBJECT = re.compile(
    _TAG + r"(?:auto(?:matic|mated)?[ _-]?(?:reply|response|responder|answer)|auto(?=:)"
    r"|out of (?:the )?office (?:auto[ -]?)?(?:reply|response|notice|notification|message)"
    r"|vacation (?:reply|response|notice)|abwesenheits(?:notiz|nachricht|meldung)"
    r"|automatische? (?:antwort|antwoord)|afwezigheids(?:bericht|melding)|réponse automatique"
    r"|message d['’]absence|respuesta automática|risposta automatica|resposta automática"
    r"|automatiskt? svar|autosvar|automaattinen vastaus|odpowiedź automatyczna"
    r"|automatyczna odpowiedź|automatická odpověď|automatikus válasz|otomatik yanıt|răspuns automat"
    r"|автоматический ответ|автоответ|αυτόματη απάντηση|自动回复|自动答复|自動回覆|自動応答"
    r"|自動返信"
    r"|자동 ?(?:회신|응답|답장))" + _AFTER,
    re.I,
)
# People write these subjects too, so they are only a weak sign.
_AWAY_SUBJECT = re.compile(
    _TAG
    + r"(?:out of (?:the )?office|ooo|away(?: from (?:the office|my desk))?|on (?:annual )?leave"
    r"|on (?:vacation|holiday)|abwesend|abwesenheit|nicht im büro"
    r"|absen(?:te?|ce)(?: du bureau)?"
    r"|fuera de (?:la )?oficina|ausente|fuori (?:sede|ufficio)|assente|afwezig|niet aanwezig"
    r"|fora do escritório|frånvaro|fravær|poza biurem|不在|부재중)" + _AFTER,
    re.I,
)
_AWAY_NOTE = re.compile(r"\(out of (?:the )?office\)|\w is out of (?:the )?office\b", re.I)
_RECEIPT_SUBJECT = re.compile(r"(?:read|not read|gelesen|lu|accepted|declined|tentative) ?: ", re.I)
_SAYS_AUTOMATIC = re.compile(
    r"\bthis is an? auto(?:mat\w+|-)[ -]?(?:generated )?(?:reply|response|message|e-?mail|notif\w+)"
    r"|\b(?:message|e-?mail|reply) (?:was|is|has been) (?:automatically generated"
    r"|generated automatically)"
    r"|\b(?:mailbox|inbox|address) is not (?:being )?monitored|\bdo not reply to this"
    r"|automatisch (?:erstellt|generiert|erzeugt)|(?:message|réponse) automatique"
    r"|mensaje automático",
    re.I,
)
_SAYS_AWAY = re.compile(
    r"\b(?:i am|i['’]m|i will be|i['’]ll be|we are) (?:currently "
    r"|now )?(?:out of (?:the )?office|away"
    r"|on (?:\w+ )?(?:leave|vacation|holiday)|travell?ing)"
    r"|\b(?:limited|no) access to (?:my )?e-?mail"
    r"|\b(?:on|upon) my return|\bnicht im büro|\babwesend\b|\bim urlaub"
    r"|\bje suis (?:actuellement )?absent"
    r"|\bfuera de la oficina|\b(?:estoy|estaré|estou) ausente|\bfuori (?:sede|ufficio)|\bafwezig\b",
    re.I,
)
_SAYS_BACK = re.compile(
    r"\b(?:back (?:on|in)|return(?:ing)? (?:on|to)|until|urgent\w*|bis|zurück|tot|terug|jusqu"
    r"|retour|hasta|fino al|até|tillbaka|tilbage|tilbake)\b",
    re.I,
)
_ASKS = re.compile(r"(?<!urgent)(?<!help)\?(?:\s|$)|\b(?:can|could|would|will) you\b", re.I)
_OWN_REQUEST = re.compile(
    r"\bi(?: need| want|['’]d like| would like| ordered| bought| paid| was charged| never| still)\b"
    r"|\bmy (?!return\b|absence|desk|colleague|e-?mail|mail|inbox|office|assistant|team|manager"
    r"|mobile|cell|phone|deputy|reply|response|apolog|working|normal|usual|new e-?mail|last day"
    r"|preferences|subscription)\w"
    r"|\b(?:meine?[mnr]?|unsere?[mnr]?|m(?:on|a|es|is?|i[oa]|eu|inha|ijn|in|itt)|notre) "
    r"(?:bestell|paket|pakke|liefer|sendung|rechnung|commande|colis|livraison|factur|pedido|paquete"
    r"|ordine|pacco|encomenda|order|beställning)|\bour (?:order|parcel|delivery|invoice|refund)"
    r"|\b[a-z]{2,5}-\d{4,}\b",  # This matches a record's number.
    re.I,
)
_REQUESTS = re.compile(
    r"\bplease (?!contact|call|e-?mail|reach|get in|direct|note|do not|don|expect|allow|write|ring"
    r"|forward|text|phone|resend|try|use|visit|be |bear|speak|ask|refer|see|feel"
    r"|send (?:your|an|any)\b)\w"
    r"|\b(?:hold|(?:re)?deliver(?:ed)?|refund|cancel|replace|parcel|package|courier|deliveries)\b"
    r"|\b(?:liefer[nu]|zustell|paket|stornier|erstatt|livr(?:er|ez|aison)|colis|annul|rembours"
    r"|entreg|paquete|reembols|consegn|pacco|rimbors|bezorg|pakket)",
    re.I,
)
_UNSUBSCRIBE = re.compile(
    r"\bhere to unsubscribe|\bunsubscribe(?! me| us)\b[^\n.?]{0,40}(?:https?:|here\b|link\b|\||$)"
    r"|\bview (?:this )?(?:e-?mail )?in (?:your )?browser"
    r"|\b(?:manage|update) (?:your )?(?:e-?mail )?preferences|newsletter abbestellen"
    r"|se désabonner|darse de baja",
    re.I | re.M,
)
_AUTO_FIELDS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from", "x-vacation")
_PRECEDENCE_FIELDS = ("precedence", "x-precedence", "x-apple-action")
_CAMPAIGN_FIELDS = ("feedback-id", "x-campaign", "x-campaignid", "x-campaign-id", "x-mc-user")
_NEWS_SENDERS = ("news", "newsletter", "newsletters", "offers", "deals", "promotions")
_SCAN_LENGTH = 4000


def _declared_reply(email: ParsedMail) -> str | None:
    headers = email.headers
    if not headers.has_any(("auto-submitted", *_AUTO_FIELDS, *_PRECEDENCE_FIELDS)):
        return None
    if headers.keyword("auto-submitted") == "auto-replied":
        return "It has the header Auto-Submitted: auto-replied."
    for name in _AUTO_FIELDS:
        if name in headers and headers.keyword(name) not in ("no", "false", "0"):
            return f"It has the header {name}."
    replies = ("auto_reply", "auto-reply", "vacation")
    if any(headers.keyword(name) in replies for name in _PRECEDENCE_FIELDS):
        return "Its headers mark it as an automatic reply."
    return None


def _worded_reply(email: ParsedMail, words: str, no_reply: bool) -> str | None:
    titled = _AUTO_SUBJECT.match(email.subject)
    away_title = _AWAY_SUBJECT.match(email.subject) or _AWAY_NOTE.search(email.subject)
    unattended = null_sender(email) or no_reply
    suppresses_replies = (
        "x-auto-response-suppress" in email.headers or "precedence" in email.headers
    )
    if not (titled or away_title or unattended or suppresses_replies):
        return None
    automatic, away = _SAYS_AUTOMATIC.search(words), _SAYS_AWAY.search(words)
    asks = _ASKS.search(words) or _OWN_REQUEST.search(words)
    requests = not (titled or automatic) and _REQUESTS.search(words)
    # People mention our "do not reply" notices, so those words need a firmer sign beside them.
    firm = (titled and (automatic or away or unattended or email.references)) or (
        automatic and (away_title or unattended)
    )
    if (asks or requests) and not firm:
        return None
    corroborated = automatic or away or unattended or suppresses_replies or _SAYS_BACK.search(words)
    if titled or (away_title and (corroborated or away_title[0].lower().endswith("re:"))):
        return "Its subject marks it as an automatic reply."
    receipt = unattended and _RECEIPT_SUBJECT.match(email.subject)
    answers = unattended or email.references or REPLY_SUBJECT.match(email.subject)
    if automatic or (away and answers) or receipt or (null_sender(email) and suppresses_replies):
        return "Its headers and its words are those of an automatic message."
    return None


def _bulk(email: ParsedMail, words: str, sender: Sender, no_reply: bool) -> str | None:
    headers = email.headers
    direct = sender.route != "group"  # A group adds list headers to a person's mail.
    precedence = headers.keyword("precedence")
    signs = {
        "a Precedence header": precedence in ("bulk", "junk") or (direct and precedence == "list"),
        "a List-Unsubscribe header": direct and "list-unsubscribe" in headers,
        "a one-click unsubscribe header": direct and "list-unsubscribe-post" in headers,
        "a List-Id header": direct and "list-id" in headers,
        "a campaign header": headers.has_any(_CAMPAIGN_FIELDS),
        "a sender that takes no replies": no_reply or sender.mailbox.local in _NEWS_SENDERS,
    }
    found = [sign for sign, holds in signs.items() if holds]
    if found and direct and _UNSUBSCRIBE.search(words[-_SCAN_LENGTH:]):
        found.append("an unsubscribe link")
    # A company's mail service may add two of these to everything that its staff write.
    firm = len(found) > 2 or (signs["a Precedence header"] and signs["a List-Unsubscribe header"])
    if len(found) < 2:
        return None
    own_request = _OWN_REQUEST.search(words[:_SCAN_LENGTH])
    if not firm and (email.references or own_request):
        return None
    if own_request and not (
        signs["a sender that takes no replies"] or "an unsubscribe link" in found
    ):
        return None  # Only headers suggest bulk mail, and the writer speaks of their own order.
    return f"It has {' and '.join(found)}."


def is_report(email: ParsedMail, author: Mailbox) -> bool:
    """Returns whether the mail is a server's report or is marked as an automatic reply."""
    titled = _AUTO_SUBJECT.match(email.subject) or _AWAY_SUBJECT.match(email.subject)
    return bool(titled or _declared_reply(email) or find_report(email, author.local))


def find_automated(
    email: ParsedMail, author: Mailbox, sender: Sender, words: str
) -> Automated | None:
    """Classifies machine mail. `words` excludes quoted and forwarded text, which is no evidence."""
    if report := find_report(email, author.local):
        return report
    no_reply = bool(NO_REPLY.search(sender.mailbox.local))
    if detail := _declared_reply(email) or _worded_reply(email, words[:_SCAN_LENGTH], no_reply):
        return Automated(kind="auto_reply", detail=detail, about=email.references[-1:])
    if detail := _bulk(email, words, sender, no_reply):
        return Automated(kind="bulk", detail=detail)
    generated = email.headers.keyword("auto-submitted") in ("auto-generated", "auto-notified")
    if generated and sender.route != "robot":
        detail = "Its Auto-Submitted header says that a program wrote it."
        return Automated(kind="auto_reply", detail=detail, about=email.references[-1:])
    return None
