"""Small Office files, built from the XML that a test is about."""

import io
import struct
import zipfile

import odfdo
from docx.opc.constants import NAMESPACE
from PIL import Image, ImageDraw

from tests.support.reading import read_bytes

NAMESPACES = " ".join(
    f'xmlns:{prefix}="http://schemas.{path}"'
    for prefix, path in {
        "w": "openxmlformats.org/wordprocessingml/2006/main",
        "r": "openxmlformats.org/officeDocument/2006/relationships",
        "m": "openxmlformats.org/officeDocument/2006/math",
        "a": "openxmlformats.org/drawingml/2006/main",
        "pic": "openxmlformats.org/drawingml/2006/picture",
        "mc": "openxmlformats.org/markup-compatibility/2006",
        "wps": "microsoft.com/office/word/2010/wordprocessingShape",
    }.items()
)
_LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def rewritten(data, old, new):
    """The archive, with `old` replaced in every member."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def _links(targets):
    links = "".join(
        f'<Relationship Id="{kind}" Type="{_LINK}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{NAMESPACE.OPC_RELATIONSHIPS}">{links}</Relationships>'


def word(body, **parts):
    """A DOCX file. Each keyword is a further part, such as `numbering`, and its link's id."""
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": _links({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": _links(
                {kind: f"{kind}.xml" for kind in parts} | {"image": "NULL"}
            ),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            **{f"word/{k}.xml": f"<w:{k} {NAMESPACES}>{xml}</w:{k}>" for k, xml in parts.items()},
        }
    )


def read_word(body, **parts):
    return read_bytes(word(body, **parts), "a.docx")


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, settings=""):
    content = content if content.startswith("<") else run(content)
    return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def ole(stream):
    """A compound file, the container of legacy and of encrypted Office files, with one stream."""
    none, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, child):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, none, none, child, end, 0)

    magic = bytes.fromhex("d0cf11e0a1b11ae1")
    header = struct.pack(
        "<8s16x5H6x10I", magic, 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    sectors = struct.pack("<2I", 0xFFFFFFFD, end)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, none)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0")


def picture_of(*lines):
    """A PNG file with these lines of text, each 100 pixels high."""
    image = Image.new("RGB", (700, 100 * len(lines)), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 100 * number + 25), line, "black", font_size=40)
    data = io.BytesIO()
    image.save(data, "png")
    return data.getvalue()


def open_document(kind, body, styles=""):
    """An OpenDocument file of this kind: `text`, `spreadsheet` or `presentation`."""
    document = odfdo.Document(kind)
    wrapped = f"<office:{kind}>{body}</office:{kind}>"
    for style in odfdo.Element.from_tag(f"<office:styles>{styles}</office:styles>").children:
        document.content.get_element("//office:automatic-styles").append(style)
    document.body.clear()
    for child in odfdo.Element.from_tag(wrapped).children:
        document.body.append(child)
    return saved(document)
