import pytest

from tests.extractor.builders import ANA, SHOP, mail, multipart, part

DAEMON = "Mail Delivery System <MAILER-DAEMON@mx.example.test>"
AWAY = "I am out of the office until 4 May."
NEWS = "Boxwise <news@boxwise.example.test>"
UNSUBSCRIBE = "List-Unsubscribe: <https://boxwise.example.test/u/1>"


def report(action, kind="delivery-status"):
    status = part(f"Final-Recipient: rfc822; {ANA}\r\nAction: {action}\r\n", f"message/{kind}")
    original = part(
        f"Message-ID: <reply-1@{SHOP}>\r\nSubject: Re: Kettle\r\n", "text/rfc822-headers"
    )
    body = multipart(
        part("About your message."),
        status,
        original,
        kind=f"report; report-type={kind}",
        boundary="b",
    )
    return mail(body, sender="relay@mx.example.test", subject="Notice")


MACHINES = {
    "failure report": ("bounce", report("failed")),
    "delay report": ("delay", report("delayed")),
    "delivery receipt": ("auto_reply", report("delivered")),
    "read receipt": ("auto_reply", report("", "disposition-notification")),
    "plain bounce": ("bounce", mail("550 no such user", sender=DAEMON, subject="failure notice")),
    "plain delay": ("delay", mail("THIS IS A WARNING MESSAGE ONLY.", sender=DAEMON)),
    "gave up after delays": (
        "bounce",
        mail("Your message has been delayed for 5 days. This is a permanent error.", sender=DAEMON),
    ),
    "postmaster": (
        "bounce",
        mail("Fehler.", sender="postmaster@a.example.test", subject="Unzustellbar: Re: Kettle"),
    ),
    "exchange": (
        "bounce",
        mail(
            "Delivery has failed to these recipients or groups:",
            sender="Microsoft Outlook <MicrosoftExchange329e71ec88ae4615bbc3@a.example.test>",
            subject="Undeliverable: Re: Kettle",
        ),
    ),
    "null sender": (
        "bounce",
        mail("550 5.1.1 unknown", "Return-Path: <>", sender="mx@a.example.test"),
    ),
    "declared": (
        "auto_reply",
        mail("Can you believe it? Holiday!", "Auto-Submitted: Auto-Replied (vacation)"),
    ),
    "generated": ("auto_reply", mail("Ticket 881 was opened.", "Auto-Submitted: auto-generated")),
    "x-autoreply": ("auto_reply", mail("Back soon.", "X-Autoreply: yes", subject="Re: Kettle")),
    "precedence": ("auto_reply", mail("Back soon.", "Precedence: auto_reply")),
    "away with bulk precedence": (
        "auto_reply",
        mail(AWAY, "Precedence: bulk", subject="Re: Kettle"),
    ),
    "away title and words": ("auto_reply", mail(AWAY, subject="Out of Office: Re: Kettle")),
    "away title on a reply": (
        "auto_reply",
        mail("Back on Monday.", subject="Out of Office Re: Kettle"),
    ),
    "away title alone": (
        "auto_reply",
        mail("Back on 4 May. For urgent matters contact Jo.", subject="Out of office: Your order"),
    ),
    "named as away": ("auto_reply", mail(AWAY, subject="Ana is out of the office (back 4 May)")),
    "french": ("auto_reply", mail("En congés jusqu'au 4 mai.", subject="Absente du bureau : Lid")),
    "dutch": (
        "auto_reply",
        mail("Ik ben tot 4 mei niet op kantoor.", subject="Afwezig: Uw bestelling"),
    ),
    "question in an away note": (
        "auto_reply",
        mail(f"{AWAY} Need help? Ask Jo.", subject="Automatic reply: Kettle"),
    ),
    "titled answer that speaks of itself": (
        "auto_reply",
        mail(
            "I have left. My successor is Jo.",
            f"In-Reply-To: <reply-1@{SHOP}>",
            subject="Automatic reply: Kettle",
        ),
    ),
    "acknowledgement": (
        "auto_reply",
        mail(
            "This is an automated message. We have your mail.",
            "Reply-To: support@vendor.example.test",
            sender="no-reply@desk.example.org",
        ),
    ),
    "newsletter": ("bulk", mail("Spring prices!", UNSUBSCRIBE, "Precedence: bulk", sender=NEWS)),
    "list without precedence": (
        "bulk",
        mail("News.", UNSUBSCRIBE, "List-Id: <n.boxwise.example.test>", sender=NEWS),
    ),
    "unsubscribe header and link": (
        "bulk",
        mail(
            "Offers!\n\nClick here to unsubscribe.", UNSUBSCRIBE, sender="jo@boxwise.example.test"
        ),
    ),
    "unsubscribe header and a newsletter address": (
        "bulk",
        mail("Offers!", UNSUBSCRIBE, sender=NEWS),
    ),
    "mailing with a help desk": (
        "bulk",
        mail(
            "Write to hello@brand.example.org",
            UNSUBSCRIBE,
            "Reply-To: hello@brand.example.org",
            sender="no-reply@esp.example.test",
        ),
    ),
    "our own newsletter": (
        "bulk",
        mail(
            "Sale!",
            UNSUBSCRIBE,
            "Precedence: bulk",
            f"List-Id: <news.{SHOP}>",
            sender=f"news@{SHOP}",
        ),
    ),
    "list we subscribe to": (
        "bulk",
        mail(
            "Digest",
            "Precedence: list",
            "List-Id: <trade.example.org>",
            sender="digest@trade.example.org",
        ),
    ),
}

PEOPLE = {
    "away, with a request": mail(
        "I am out of the office until Friday, could you hold the parcel?", subject="Out of office"
    ),
    "away, with an order": mail(
        "I am away until the 9th so please deliver LF-100300 after that.",
        subject="Away - delivery date",
    ),
    "away, with a terse request": mail(f"{AWAY} Hold the order.", subject="Out of office - order"),
    "away, in German": mail(
        "Ich bin bis 20. März im Urlaub. Bitte erst danach liefern.", subject="Abwesend - Termin"
    ),
    "away, in French": mail(
        "Je suis absente jusqu'au 20, gardez ma commande.", subject="Absente : report"
    ),
    "away, answering nothing": mail(
        "I am travelling in May. The new address is 4 Park Road.", "X-Auto-Response-Suppress: All"
    ),
    "mentions our notice": mail(
        "It said do not reply to this address. Where is my order?", "X-Auto-Response-Suppress: All"
    ),
    "answers through a mail service": mail(
        "The blue one.", UNSUBSCRIBE, "Feedback-ID: 1:ses", f"In-Reply-To: <reply-1@{SHOP}>"
    ),
    "away, with a number": mail(f"{AWAY} LF-100300 went astray.", "Precedence: bulk"),
    "through our group, under its name": mail(
        "Kettle leaks.",
        f"List-Id: <help.{SHOP}>",
        "Precedence: list",
        UNSUBSCRIBE,
        f"Reply-To: {ANA}",
        sender=f"help@{SHOP}",
    ),
    "complains of auto-replies": mail(
        "That is all I get. Where is my refund?", subject="Auto-reply: not good enough"
    ),
    "replies to an auto-reply": mail("The lid is cracked.", subject="Re: Automatic reply: Kettle"),
    "quotes an auto-reply": mail(
        "Still waiting.\n\n> This is an automated message.", "X-Auto-Response-Suppress: All"
    ),
    "undelivered parcel": mail(
        "The parcel could not be delivered, they say.", subject="Undelivered: order LF-100300"
    ),
    "returned parcel": mail("Returned it on Monday.", subject="Delivery failure"),
    "forwards a bounce": mail(
        "My mail to you bounced:\n\n550 5.1.1 user unknown", subject="Fwd: Undeliverable: Kettle"
    ),
    "attaches a bounce": mail(
        multipart(part("This bounced."), part(report("failed"), "message/rfc822"))
    ),
    "is a postmaster": mail("The kettle leaks.", sender="postmaster@own-domain.example.test"),
    "is an office admin": mail(
        "Our mail could not be delivered to you. The kettle leaks.",
        sender="office-admin@firm.example.test",
    ),
    "is called Mailer": mail(
        "The kettle leaks.", sender="Norman Mailer <mailer@post.example.test>"
    ),
    "only suppresses auto-replies": mail("The kettle leaks.", "X-Auto-Response-Suppress: DR, OOF"),
    "only has bulk precedence": mail("The kettle leaks.", "Precedence: bulk"),
    "only has an unsubscribe header": mail("Please unsubscribe me", UNSUBSCRIBE),
    "only has no return path": mail("The kettle leaks.", "Return-Path: <>"),
    "only writes from no-reply": mail("The kettle leaks.", sender="noreply@firm.example.test"),
    "writes through a mail service": mail("Where is my kettle?", UNSUBSCRIBE, "Feedback-ID: 1:ses"),
    "says no": mail("The kettle leaks.", "Auto-Submitted: no"),
    "through our group": mail(
        "Kettle leaks.", "Precedence: list", f"List-Id: <help.{SHOP}>", UNSUBSCRIBE
    ),
    "through a form": mail(
        f"Name: Ana\nEmail: {ANA}\nKettle leaks.\n\nThis is an automated message.",
        "Auto-Submitted: auto-generated",
        "Precedence: bulk",
        UNSUBSCRIBE,
        f"Reply-To: {ANA}",
        sender="noreply@forms.example.org",
    ),
    "through our site": mail(
        "Kettle leaks.",
        "Auto-Submitted: auto-generated",
        "Precedence: bulk",
        "Feedback-ID: 1:ses",
        f"Reply-To: {ANA}",
        sender=f"shop@{SHOP}",
    ),
}


@pytest.mark.parametrize("name", MACHINES)
def test_a_machine_is_known(read, name):
    kind, raw = MACHINES[name]
    automated = read(raw).automated
    assert automated and automated.kind == kind


@pytest.mark.parametrize("name", PEOPLE)
def test_a_person_is_never_taken_for_a_machine(read, name):
    assert read(PEOPLE[name]).automated is None


@pytest.mark.parametrize(
    "prefix",
    [
        *("Automatic reply:", "AutoReply -", "[Auto-Reply]", "Auto:", "Out of Office AutoReply:"),
        *("Automatische Antwort:", "Réponse automatique :", "Respuesta automática:"),
        *("Risposta automatica:", "Automatisch antwoord:", "Resposta automática:", "Autosvar:"),
        *("自動返信：", "자동 회신:", "Автоматический ответ:", "[EXTERNAL] Automatic reply:"),
    ],
)
def test_an_automatic_reply_is_known_by_its_subject_alone(read, prefix):
    assert read(mail("4.5.", subject=f"{prefix} Kettle")).automated.kind == "auto_reply"


def test_a_bounce_names_the_message_that_it_is_about(read):
    assert read(report("failed")).automated.about == (f"<reply-1@{SHOP}>",)


def test_a_json_ticket_can_be_a_bounce(read):
    ticket = {"from": "mailer-daemon@mx.example.test", "body": "550 5.1.1 User unknown"}
    assert read(ticket).automated.kind == "bounce"
