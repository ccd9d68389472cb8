"""Takes signatures, disclaimers and list footers off a writer's words.

Only what is recognised goes: a postscript below a signature stays.
"""

import re

from triage_shared.mail.text import paragraphs

_LAST_LINES = 60
_GROUP_FOOTER_LINES = 10
_LONGEST_NOTICE = 3000
_DEVICE = re.compile(
    r"(?:sent (?:from|via|with|using) (?:my |the )?(?:[\w&,-]+ ){0,3}?"
    r"(?:iphone|ipad|android|galaxy|samsung|pixel|blackberry|huawei|(?:smart)?phone|mobile|outlook"
    r"|(?:proton|g)?mail|yahoo|aol|device|tablet)"
    r"(?: (?:for|on|app|mail|secure|email|device|smartphone|phone|mobile|galaxy|ios|android|iphone"
    r"|ipad|windows|\w?\d\w*))*+"
    r"|(?:get|(?:gesendet|envoyé|enviado|inviato|verzonden|skickat|sendt)(?: \w+){1,3}|obten\w+"
    r"|obter|ottieni|scarica|télécharger|hämta|pobierz)? ?outlook \w{3,4} "
    r"(?:ios|android|mac)(?: beziehen| downloaden)?|yahoo mail: search, organi[sz]e, conquer"
    r"|von meinem[\w /-]{1,30} gesendet|gesendet von meinem [\w -]{1,20}"
    r"|gesendet mit der [\w.]{1,10} mail app"
    r"|(?:envoyé (?:de|depuis) mon|enviado (?:desde mi|d[eo] meu)|inviato da(?:l mio)?"
    r"|verstuurd vanaf mijn|verzonden vanaf mijn|skickat från min|sendt fra min"
    r"|wysłane z(?: mojego)?|odesláno z|lähetetty|отправлено с(?: моего)?) "
    r"(?:i(?:phone|pad)[\w'’]{0,3}|(?:appareil )?galaxy|android|smartphone|mobile)"
    r"|iphoneから送信|나의 iphone에서 보냄|发自我的iphone)"
    r"\.?(?: ?<https?:[^<>]*+>)?",
    re.I,
)
_NOTICE_START = re.compile(
    r"[\W_]{0,10}(?:(?:confidentiality|legal|important|privacy) (?:notice|note|statement)"
    r"|if you (?:are not the (?:intended|named)|(?:have )?received this (?:e-?mail|message))"
    r"|aviso (?:legal|de confidencialidade?)|avertissement|avis de confidentialité|avvertenza"
    r"|(?:wichtiger |vertraulichkeits)?hinweis|nota di riservatezza|la informaci[oó]n"
    r"|les informations|el contenido|de informatie"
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
    r"|to (?:unsubscribe|leave|stop receiving|post to|view this discussion)\b"
    r".{0,200}\n?.{0,100}(?:@|http)"
    r"|for more options, visit|[\w.-]{1,60} mailing list(?: -- |\n)\S+@"
    r"|please consider the environment before printing"
    r"|this e-?mail has been (?:checked|scanned) for viruses)",
    re.I,
)
FIRST_PERSON = re.compile(
    r"\b(?:I|[Mm]y|me|[Ii]ch|[Mm]eine?|[Jj]e|[Mm]on)\b|^\W{0,5}P\.? ?S\b", re.M
)
_ORDINARY_WORD = re.compile(
    r"(?<!\S)(?!(?:of|and|at|for|the|de|van|von) )[a-zß-ÿа-яά-ώ']{2,20}[,.!]?(?!\S)"
)
_ABOUT_GROUP = re.compile(
    r"\b(?:members? of|subscribed to|(?:this|the) (?:\w+ ){0,3}(?:group|list)\b|mailing list)"
    r"|\bgoogle (?:gr[ou]\w+|discussiegroep)|\b(?:grupp?[eo]|groupe|groep)\b(?s:.*)unsubscribe@",
    re.I,
)
_RULE = re.compile(r"[-_=~*]{2,}")
_DELIMITER = re.compile(r"--|_{10,}")


def _past_notice(lines: list[str], at: int) -> int | None:
    """Returns where the disclaimer or list footer at `at` ends, or None if there is none."""
    opening = "\n".join(lines[at : at + 2])[:1000].lstrip()
    from_list = _LIST_FOOTER.match(opening)
    if not (from_list or _NOTICE_START.match(opening)):
        return None
    end = next((end for end in range(at, len(lines)) if not lines[end].strip()), len(lines))
    block = "\n".join(lines[at:end])
    if len(block) > _LONGEST_NOTICE or FIRST_PERSON.search(block):
        return None
    return end if from_list or (_SECRET.search(block) and _ADDRESSEE.search(block)) else None


def is_prose(line: str) -> bool:
    """Returns whether the line reads as a sentence, unlike a signature's names and numbers."""
    speaks = FIRST_PERSON.search(line) or line.endswith(("?", "!", "？", "！", "。", "다.", "요."))
    return bool(speaks) or len(_ORDINARY_WORD.findall(line)) >= 2


def strip_group_footer(body: str) -> str:
    """Removes the footer that a mailing list or group adds at the very end of a mail."""
    lines = body.rstrip().rsplit("\n", _GROUP_FOOTER_LINES)
    rules = [at for at, line in enumerate(lines) if at and _RULE.fullmatch(line.strip())]
    gaps = [at for at, line in enumerate(lines) if at and not line.strip()]
    for start in rules[-1:] + gaps[-1:]:
        footer = "\n".join(lines[start:])[:_LONGEST_NOTICE]
        marked = start in rules or "@" in footer or "http" in footer
        if marked and _ABOUT_GROUP.search(footer) and not FIRST_PERSON.search(footer):
            return "\n".join(lines[:start])
    return body


def strip_footers(text: str) -> tuple[str, str]:
    """Returns the writer's words and their signature, which may name an account or an address."""
    lines = text.rsplit("\n", _LAST_LINES)
    kept: list[str] = []
    signature: list[str] = []
    at, signed = 0, False
    while at < len(lines):
        line, end = lines[at].strip(), at + 1
        if not line or len(line) > _LONGEST_NOTICE:
            kept.append(lines[at])
        elif any(kept) and (past := _past_notice(lines, at)):
            end = past
        elif _DELIMITER.fullmatch(line):
            signed = signed or (line == "--" and any(kept))
        elif not _DEVICE.fullmatch(line):
            signed = signed and not is_prose(line)
            (signature if signed else kept).append(lines[at])
        at = end
    return paragraphs(kept), paragraphs(signature)
