"""Takes signatures, disclaimers and list footers off a writer's words.

Only what is recognised goes: a postscript below a signature stays.
"""

import re

from triage_extractor.text import paragraphs

_LAST_LINES = 60
_DEVICE = re.compile(
    r"(?:sent (?:from|via|with|using) (?:my |the )?(?:\w+ ){0,2}?"
    r"(?:iphone|ipad|android|galaxy|samsung|pixel|blackberry|huawei|(?:smart)?phone|mobile|outlook"
    r"|(?:proton|g)?mail|yahoo|aol|device|tablet)"
    r"(?: (?:for|on|app|mail|secure|email|device|smartphone|phone|mobile|galaxy|ios|android|iphone"
    r"|ipad|windows|\w?\d\w*))*+"
    r"|get outlook for \w+|von meinem [\w -]{1,30} gesendet|gesendet von meinem [\w -]{1,20}"
    r"|(?:envoyé (?:de|depuis) mon|enviado (?:desde mi|do meu)|inviato da(?:l mio)?"
    r"|verstuurd vanaf mijn|verzonden vanaf mijn|skickat från min|sendt fra min) "
    r"(?:i(?:phone|pad)|galaxy|android|smartphone|mobile)|iphoneから送信|나의 iphone에서 보냄|发自我的iphone)"
    r"\.?(?: ?<https?:[^<>]*+>)?",
    re.I,
)
_NOTICE_START = re.compile(
    r"[\W_]{0,10}(?:(?:confidentiality|legal|important|privacy) (?:notice|note|statement)"
    r"|disclaimer|notice|confidential|caution|(?:this|the) (?:e-?mail|message|communication"
    r"|transmission|information|contents?)|diese (?:e-?mail|nachricht)|der inhalt"
    r"|ce (?:message|courriel|mail)|cet e-?mail|est[ea] (?:mensaje|correo|mensagem|e-?mail)"
    r"|quest[oa] (?:messaggio|e-?mail)|le informazioni|dit (?:bericht|e-?mail)|deze e-?mail)",
    re.I,
)
_SECRET = re.compile(
    r"confiden[tc]|privileged|intended (?:solely|only)|vertraulich|riservat|vertrouwelijk", re.I
)
_ADDRESSEE = re.compile(
    r"recipient|addressee|addressed|in error|by mistake|notify the sender|intended|prohibited"
    r"|adressat|empfänger|irrtümlich|destinat[aá]|par erreur|por error|geadresseerde",
    re.I,
)
_LIST_FOOTER = re.compile(
    r"(?:you(?: are|['’]re)? receiv\w+ this (?:message|e-?mail|mail|copy) because"
    r"|this (?:copy|message|e-?mail) (?:reached|was sent to) you (?:as|because)"
    r"|to (?:unsubscribe|leave|stop receiving|post to|view this discussion)\b.{0,200}(?:@|http|group)"
    r"|for more options, visit|[\w .-]{1,60} mailing list(?: --.*)?$"
    r"|please consider the environment before printing"
    r"|this e-?mail has been (?:checked|scanned) for viruses)",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ii]ch|[Mm]eine?|[Jj]e|[Mm]on)\b|^\W*P\.? ?S\b", re.M)
_SENTENCE = re.compile(r"\?(?:\s|$)|(?:\b[a-z']{1,20},? ){3}|[a-z] [a-z]{2,20}[.!](?:\s|$)")
_DELIMITER = re.compile(r"--|_{10,}")


def _is_notice(block: str) -> bool:
    if _LIST_FOOTER.match(block):
        return not _FIRST_PERSON.search(block)
    found = _NOTICE_START.match(block) and _SECRET.search(block) and _ADDRESSEE.search(block)
    return bool(found) and not _FIRST_PERSON.search(block)


def _block_end(lines: list[str], at: int) -> int:
    return next((end for end in range(at, len(lines)) if not lines[end].strip()), len(lines))


def strip_footers(text: str) -> tuple[str, str]:
    """The words, and the signature, which may still name an account or a flat."""
    lines = text.rsplit("\n", _LAST_LINES)
    kept: list[str] = []
    signature: list[str] = []
    at, signed = 0, False
    while at < len(lines):
        line, end = lines[at].strip(), at + 1
        if not line or len(line) > 3000:
            kept.append(lines[at])
        elif (_NOTICE_START.match(line) or _LIST_FOOTER.match(line)) and any(kept):
            if _is_notice("\n".join(lines[at : (last := _block_end(lines, at))]).strip()):
                end = last
            else:
                kept.append(lines[at])
        elif _DELIMITER.fullmatch(line):
            signed = signed or (line == "--" and any(kept))
        elif not _DEVICE.fullmatch(line):
            prose = signed and (_FIRST_PERSON.search(line) or _SENTENCE.search(line))
            signed = signed and not prose
            (signature if signed else kept).append(lines[at])
        at = end
    return paragraphs(kept), paragraphs(signature)
