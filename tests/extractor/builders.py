"""Builds the mail and files that the tests feed to the extractor."""

import base64
import io
import struct
import zipfile

from PIL import Image, ImageDraw, ImageFont

SHOP = "lindenfern.example.test"
SUPPORT = f"support@{SHOP}"
ANA = "ana@post.example.test"


def part(content, content_type="text/plain; charset=utf-8", *fields):
    body = content.encode() if isinstance(content, str) else content
    return (
        "".join(f"{f}\r\n" for f in (f"Content-Type: {content_type}", *fields, "")).encode() + body
    )


def html(source):
    return part(source, "text/html; charset=utf-8")


def file(name, content, content_type="application/octet-stream"):
    disposition = f'Content-Disposition: attachment; filename="{name}"'
    encoded = base64.encodebytes(content)
    return part(encoded, content_type, disposition, "Content-Transfer-Encoding: base64")


def multipart(*parts, kind="mixed", boundary=None):
    boundary = boundary or f"=_{kind[:3]}{sum(map(len, parts))}"
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary.encode(), one) for one in parts)
    return part(body + f"--{boundary}--\r\n".encode(), f'multipart/{kind}; boundary="{boundary}"')


def mail(body="Where is my kettle?", *fields, sender=f"Ana Lim <{ANA}>", subject="Kettle"):
    """`body` is plain text, or a part."""
    head = [*fields, f"From: {sender}", f"To: {SUPPORT}", f"Subject: {subject}"]
    content = part(body) if isinstance(body, str) else body
    return "".join(f"{line}\r\n" for line in head).encode() + content


def with_files(*files, text="See the attached."):
    return mail(multipart(part(text), *files))


def pdf_of_streams(*streams):
    """A PDF with one page for each content stream."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(streams)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(streams)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for stream in streams:
        page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"{page}/Contents {len(objects) + 2} 0 R>>".encode())
        objects.append(stream)
    out, table = bytearray(b"%PDF-1.4\n"), b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(out)
        out += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(out))
    return bytes(out + b"xref\n0 %d\n" % size + table + trailer)


def stream(content, entries=b""):
    return b"<</Length %d%b>>\nstream\n%b\nendstream" % (len(content), entries, content)


def pdf(*pages):
    texts = (b"BT /F 12 Tf 50 780 Td (%b) Tj ET" % page.encode() for page in pages)
    return pdf_of_streams(*map(stream, texts))


def picture(text, kind="PNG", turn=0, **options):
    image = Image.new("L", (900, 260), "white")
    ImageDraw.Draw(image).multiline_text((40, 30), text, "black", ImageFont.load_default(40))
    saved = io.BytesIO()
    image.rotate(turn, expand=True).save(saved, kind, **options)
    return saved.getvalue()


def scan(text, turn=0):
    return picture(text, "PDF", turn, resolution=200)


def archive(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in members.items():
            out.writestr(name, content)
    return saved.getvalue()


def winmail(*attributes):
    """Each attribute is its level, its id with its type, and its value."""
    packed = (
        struct.pack("<BII", level, name, len(value)) + value + struct.pack("<H", sum(value) % 65536)
        for level, name, value in attributes
    )
    return b"\x78\x9f\x3e\x22\x01\x00" + b"".join(packed)


def mapi(*properties):
    """Each property is its type, its id and its one value."""
    packed = (
        struct.pack("<HHII", kind, name, 1, len(value)) + value + bytes(-len(value) % 4)
        for kind, name, value in properties
    )
    return struct.pack("<I", len(properties)) + b"".join(packed)
