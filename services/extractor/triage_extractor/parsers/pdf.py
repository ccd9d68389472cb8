"""Reads a PDF's text with PDFium, and its form fields with pypdf."""

import io
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from triage_extractor.parsers import Parsed, UnreadableError

_FEW_LETTERS = 20
_STAMP_LETTERS = 200  # A scanner or fax machine may stamp this much text on a picture of the page.


def open_pdf(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("The PDF is locked with a password.") from None
        raise UnreadableError("The PDF is damaged or cut off.") from None


def _only_text(page: pypdfium2.PdfPage) -> bool:
    """Returns whether the page holds only text. `get_objects` would be several times slower."""
    handle = page.raw
    items = (raw.FPDFPage_GetObject(handle, n) for n in range(raw.FPDFPage_CountObjects(handle)))
    return all(raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_TEXT for item in items)


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    letters = len(text.strip())
    if letters >= _STAMP_LETTERS or _only_text(page):
        return False
    if letters < _FEW_LETTERS:  # The page is a picture, or its letters are drawn as outlines.
        return True
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    areas = ((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return any(area > width * height / 4 for area in areas)


def _form_values(content: bytes) -> str:
    """Returns what was typed into the form, which is not part of any page's text."""
    import pypdf

    fields = pypdf.PdfReader(io.BytesIO(content)).get_fields() or {}
    values = {name: field.get("/V") for name, field in fields.items()}
    filled = {name: v for name, v in values.items() if isinstance(v, str) and v not in ("", "/Off")}
    return "\n".join(f"{name}: {value.lstrip('/')}" for name, value in filled.items())


def read_pdf(content: bytes, most_pages: int) -> Parsed:
    """Reads up to `most_pages` pages, and always the last page too."""
    with closing(open_pdf(content)) as document:
        count = len(document)
        pages: list[str] = []
        scans: list[int] = []
        for number in range(count) if count <= most_pages else [*range(most_pages), count - 1]:
            with closing(document[number]) as page:
                # PDFium marks a hyphen at the end of a line, and joins the lines.
                text = page.get_textpage().get_text_range().replace("\ufffe", "-")
                if number == len(pages) and _is_scan(page, text):
                    scans.append(number)
                pages.append(text)
        has_form = document.get_formtype() != raw.FORMTYPE_NONE
        embedded = map(document.get_attachment, range(document.count_attachments()))
        files = tuple((file.get_name(), bytes(file.get_data())) for file in embedded)
    problem = None if b"%%EOF" in content.rstrip(b"\0")[-4096:] else "The PDF is cut off."
    if has_form:
        try:
            pages.append(_form_values(content))
        except Exception:  # pypdf is stricter than PDFium, whose text is still good.
            problem = "What was typed into its form could not be read."
    return Parsed(tuple(pages), count, tuple(scans), files, problem)
