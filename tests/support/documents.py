"""Small PDF, Word, notebook and image files, written without the libraries that read them."""

import base64
import json
import zipfile
import zlib
from io import BytesIO

from PIL import Image

SCAN = b"q 612 0 0 792 0 0 cm /Im Do Q "
FIGURE = b"q 300 0 0 200 100 100 cm /Im Do Q "
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{_OFFICE}/relationships" xmlns:m="{_OFFICE}/math" xmlns:a="urn:a" xmlns:mc="urn:mc"'
)


def png(colour="red", size=(40, 30), kind="png", **options):
    Image.new("RGB", size, colour).save(saved := BytesIO(), kind, **options)
    return saved.getvalue()


def opened(picture):
    return Image.open(BytesIO(base64.b64decode(picture.data)))


def lines(*texts):
    """A page's content. Byte 1 draws the ligature "fi"."""
    shown = b" ".join(b"(%s) Tj T*" % text.replace("ﬁ", "\1").encode() for text in texts)
    return b"BT /F 11 Tf 14 TL 72 720 Td %s ET " % shown


def pdf(*pages, notes=b"", trailer=b"", packed=False):
    def stream(data, more=b""):
        return b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(data), more, data)

    kids = b" ".join(b"%d 0 R" % (5 + 2 * n) for n in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count %d /Kids [%s] >>" % (len(pages), kids),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding"
        b" << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >> >>",
        stream(
            b"\x40",
            b"/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8",
        ),
    ]
    for content in pages:
        objects.append(
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R /Annots [%s]"
            b" /Resources << /Font << /F 3 0 R >> /XObject << /Im 4 0 R >> >> >>"
            % (len(objects) + 2, notes)
        )
        objects.append(
            stream(content if packed else zlib.compress(content), b"/Filter /FlateDecode")
        )
    body, table = b"%PDF-1.7\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    end = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n"
    return body + table + end % (len(objects) + 1, trailer, len(body))


def locked_pdf():
    keys = b"/O <%s> /U <%s>" % (b"ab" * 32, b"cd" * 32)
    lock = b"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 %s >>" % keys
    return pdf(lines("Hidden."), trailer=lock)


def run(text, form=""):
    return f'<w:r><w:rPr>{form}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(content, form=""):
    return f"<w:p><w:pPr>{form}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def heading(text):
    return para(text, '<w:pStyle w:val="berschrift1"/>')


def docx(*body, image=None, **parts):
    """`parts` are the content of other parts, by kind: footnotes, header, numbering and so on."""
    parts = {
        "styles": '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    } | parts
    targets = {kind: f"{kind}.xml" for kind in parts} | ({"image": "image.png"} if image else {})

    def links(targets):
        each = "".join(
            f'<Relationship Id="{kind}" Type="{_OFFICE}/relationships/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{each}</Relationships>'

    files = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/'
        'content-types"><Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="png" ContentType="image/png"/></Types>',
        "_rels/.rels": links({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": links(targets),
        "word/document.xml": f"<w:document {_SPACES}><w:body>{''.join(body)}</w:body></w:document>",
        "word/image.png": image or b"",
        **{
            f"word/{kind}.xml": f"<w:{kind} {_SPACES}>{xml}</w:{kind}>"
            for kind, xml in parts.items()
        },
    }
    with zipfile.ZipFile(saved := BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in files.items():
            package.writestr(name, content)
    return saved.getvalue()


def cell(source, *outputs, kind="code", **metadata):
    ran = {"execution_count": len(outputs), "outputs": list(outputs)} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source.splitlines(True), **ran}


def plot(colour="red"):
    data = {"image/png": base64.b64encode(png(colour)).decode(), "text/plain": ["<Figure>"]}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def printed(text):
    return {"output_type": "stream", "name": "stdout", "text": text.splitlines(True)}


def notebook(*cells, **metadata):
    book = {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(book, indent=1).encode()
