"""Takes off the warnings that mail filters put on mail from outside.

Only recognised sentences go, so words that follow a banner on the same line stay.
"""

import re

from triage_extractor.footers import FIRST_PERSON

_EXTERNAL = r"(?:ext(?:ern(?:al|es?|[oa])?)?|outside)(?: (?:e-?mail|sender|mail|message))?"
_SUBJECT_TAG = re.compile(
    rf"(?:\[|\(|\*{{1,3}} ?|<)(?:caution\W{{1,3}})?{_EXTERNAL}!?(?:\]|\)| ?\*{{1,3}}|>):? ?"
    rf"|^{_EXTERNAL}: ",
    re.I,
)
_SUBJECT_START = re.compile(r"(?:\w{1,4}: ?)*+")
_MAIL = r"(?:e-?mail|mail|message|nachricht|courriel|correo|mensaje|mensagem|messaggio|bericht)"
_ALERT = (
    r"(?:caution|warning|attention|notice|alert|note|security (?:notice|warning|alert)|achtung"
    r"|vorsicht|warnung|avertissement|precaución|atención|aviso|atenção|cuidado|attenzione|let op)"
)
_LABEL = rf"[\W_]{{0,12}}(?:(?:{_ALERT}|{_EXTERNAL})[\W_]{{1,12}}){{0,3}}"
_FROM_OUTSIDE = (
    r"(?:(?:from|originated|sent) (?:(?:someone|a sender|a source) )?outside (?:of )?"
    r"(?:(?:the|your|our|this) (?:\w+ )?(?:organi[sz]ation|company|network|domain|university|firm)"
    r"|(?:the )?(?-i:[A-Z]))|(?:from|by) an? (?:external|untrusted|outside)"
    r"|(?:von|de|desde|da|van) (?:\w+ |l.){0,2}"
    r"(?:au(?:ß|ss)erhalb|extern\w+|extérieur|fuera|fora|buiten)|dall.esterno)"
)
_OUTSIDE = re.compile(
    rf"{_LABEL}(?:{_EXTERNAL}[\W_]*$|{_MAIL} extern\w{{0,2}}[\W_]*$"
    rf"|(?:this|the|diese|ce|cet|est[ea]|quest[oa]|dit|deze) (?:is an? )?(?:external {_MAIL}"
    rf"(?:[\W_]*$|\W.{{0,30}}(?:click|caution))|{_MAIL}\b.{{0,40}}\b{_FROM_OUTSIDE}"
    r"(?:[^,;]{0,50}$|.{0,40}(?:click|caution|links?\b)))"
    rf"|(?:you don.t|some people who received this message don.t) often get e-?mail from \S+$"
    r"|sie erhalten nicht (?:oft|häufig) (?:eine )?e-mails? von \S+$"
    r"|vous (?:ne recevez|n.obtenez) pas souvent d.{1,20} (?:de la part )?de \S+$"
    r"|no suele recibir correos? electrónicos? de \S+$|u ontvangt niet vaak e-mail van \S+$)"
    rf"|[\W_]{{0,12}}(?:{_ALERT}\W{{1,5}})?{_EXTERNAL}\W{{0,3}}[:\]*-]\W{{0,5}}"
    r"(?:do not|don.t|use|be|think|please (?:use|be|exercise))\b.{0,40}"
    r"(?:click|caution|careful|links?\b)",
    re.I,
)
_ADVICE = re.compile(
    rf"{_LABEL}(?:(?:please |bitte )?(?:do not|don.t|never|use|exercise|be|think|take|only|avoid"
    r"|verify|if (?:you|in doubt|this|unsure)|unless|report|forward|klicken|öffnen|seien|ne"
    r"|n.ouvrez|no|não|non|klik|open)\b.{0,120}"
    r"(?:click|\blinks?\b|attachment|caution|cautious|careful|suspicious|phishing|password|sender"
    r"|anhänge|\bliens?\b|pièces? jointes?|enlaces|adjuntos|anexos|allegati|bijlagen)"
    r"|(?:learn why|erfahren sie, warum|découvrez pourquoi|(?:descubra )?por qué|ontdek waarom)\b"
    r"|you have not previously corresponded with this sender|<?https?://\S+/(?:ewt|learnabout)\S*$)",
    re.I,
)
_DECORATION = re.compile(rf"[\W_]*+|\W{{0,12}}{_ALERT}\W*+", re.I)
# A line that starts in lower case continues a wrapped sentence.
_PIECE = re.compile(r"\s*+((?:[^\n.!?]|[.!?](?=\S)|\n(?=[a-z])){1,400}+[.!?]?)")
_PROOFPOINT = re.compile(r"ZjQcmQRYFpfptBannerStart.{0,2000}?ZjQcmQRYFpfptBannerEnd", re.S)
_SCAN_LENGTH = 1500


def without_tags(subject: str) -> str:
    """Removes tags such as `[EXTERNAL]` from the start of a subject, or from after `Re:`."""
    for _ in range(4):
        start = _SUBJECT_START.match(subject)
        tag = _SUBJECT_TAG.match(subject) or (start and _SUBJECT_TAG.match(subject, start.end()))
        if not tag:
            break
        subject = subject[: tag.start()] + subject[tag.end() :]
    return subject


def _banner_end(text: str) -> int:
    """Returns where the banner at the start of the text ends, or 0 if there is none."""
    at = end = 0
    while at < _SCAN_LENGTH and (piece := _PIECE.match(text, at)):
        words, at = " ".join(piece[1].split()), piece.end()
        warns = _OUTSIDE.match(words) or (end and _ADVICE.match(words))
        if not (warns or _DECORATION.fullmatch(words)):
            break
        if FIRST_PERSON.search(words) or words.endswith("?"):
            break
        if warns or (
            end and not any(map(str.isalpha, words)) and "--" not in words and "__" not in words
        ):
            end = at
    return end


def _without_proofpoint(text: str) -> str:
    """Removes Proofpoint's banner, and the preview of the first words that it puts above it."""
    if not (banner := _PROOFPOINT.search(text, 0, 3000)):
        return text
    before, after = text[: banner.start()], text[banner.end() :]
    preview, start = (re.sub(r"\W", "", one) for one in (before, after[:3000]))
    return after if start.startswith(preview) else before + after


def strip_banners(text: str) -> str:
    """Removes a banner that opens the text or forms its last paragraph."""
    text = _without_proofpoint(text)
    text = text[_banner_end(text) :]
    words, _, last = text.rstrip().rpartition("\n\n")
    if words and (end := _banner_end(last)):
        return f"{words}\n\n{last[end:]}"
    return text
