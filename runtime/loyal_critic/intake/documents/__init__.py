"""PDF, Word and notebook files as text, with their pictures and a list of what is left out."""

from loyal_critic.core.documents import Origin
from loyal_critic.intake.documents import notebook, pdf, word
from loyal_critic.intake.documents.results import Extract, OnePicture, Unreadable
from loyal_critic.intake.text import MAX_BYTES, encodable

__all__ = ["ENDINGS", "Extract", "OnePicture", "Unreadable", "extract", "origin_of"]

ENDINGS = {"pdf": (".pdf",), "word": (".docx", ".docm", ".dotx", ".doc"), "notebook": (".ipynb",)}
_COMPOUND = b"\xd0\xcf\x11\xe0"  # Office's older container, which an encrypted file also uses


def origin_of(name: str, data: bytes) -> Origin | None:
    """By content, so that a piped document is known and text is text under any name."""
    name = name.lower()
    if data.lstrip()[:5] == b"%PDF-":
        return "pdf"
    if data.startswith(b"PK\3\4") and (name.endswith(ENDINGS["word"]) or b"word/document" in data):
        return "word"
    if data.startswith(_COMPOUND) and name.endswith(ENDINGS["word"]):
        return "word"
    is_piped = "." not in name and data.lstrip()[:1] == b"{" and b'"nbformat"' in data
    return "notebook" if name.endswith(ENDINGS["notebook"]) or is_piped else None


def extract(origin: Origin, data: bytes, *, outputs: bool = True) -> Extract | None:
    """None for a notebook that does not parse, which can still be read as the text that it is."""
    if len(data) > MAX_BYTES:
        remedy = "Clear its outputs" if origin == "notebook" else "Save the part that matters"
        raise Unreadable(f"is larger than {MAX_BYTES // 10**6} MB. {remedy}.")
    if origin == "notebook":
        found = notebook.read(data, outputs=outputs)
    else:
        found = pdf.read(data) if origin == "pdf" else word.read(data)
    return found and found._replace(text=encodable(found.text))
