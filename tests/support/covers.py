"""Office files of each format, with a shape over a secret."""

import io
import re
from functools import cache
from zipfile import ZipFile

import docx
import pptx
import xlsxwriter
from docx.oxml import parse_xml
from docx.shared import Pt
from PIL import Image, ImageDraw

from citestream.processors import readers
from tests.support.office import (
    NAMESPACES,
    open_document,
    saved,
    zipped,
)
from tests.support.reading import job_for

SECRET = "Secret pay is 90000"
WITHHELD, DOUBTED, SEEN = (False, True), (True, True), (True, False)
RED = "<a:solidFill><a:srgbClr val='C00000'/></a:solidFill>"
CORNERS = [(0, 10), (50, 0), (100, 10), (95, 100), (3, 95)]
STEPS = "".join(f"<a:lnTo><a:pt x='{x}' y='{y}'/></a:lnTo>" for x, y in CORNERS)
BLOB = f"<a:custGeom><a:pathLst><a:path w='100' h='100'>{STEPS}</a:path></a:pathLst></a:custGeom>"
#: Each kind's looks in Office's XML and in OpenDocument's, where a picture has none.
LOOKS = {
    "label": (f"<a:prstGeom prst='rect'/>{RED}", 'draw:fill="solid"'),
    "freeform": (BLOB + RED, 'draw:fill="solid"'),
    "star": (f"<a:prstGeom prst='star5'/>{RED}", 'draw:fill="gradient"'),
    "thick line": (
        f"<a:prstGeom prst='line'/><a:ln w='{Pt(30)}'>{RED}</a:ln>",
        'svg:stroke-width="30pt"',
    ),
    "bar": (f"<a:prstGeom prst='rect'/>{RED}", 'draw:fill="solid"'),
    "thin line": (f"<a:prstGeom prst='line'/><a:ln w='{Pt(1)}'/>", 'svg:stroke-width="1pt"'),
    **{
        kind: (
            f"<a:solidFill><a:srgbClr val='000000'><a:alpha val='{share}000'/></a:srgbClr>"
            "</a:solidFill>",
            f'draw:fill="solid" draw:opacity="{share}%"',
        )
        for kind, share in {"highlight": 40, "veil": 60, "murk": 85}.items()
    },
}
KINDS = {
    **dict.fromkeys(("logo", "label", "freeform", "thick line"), WITHHELD),
    **dict.fromkeys(("cut-out", "murk"), DOUBTED),
    **dict.fromkeys(("thin line", "highlight", "signature"), SEEN),
}


@cache
def picture(kind):
    image = Image.linear_gradient("L").point(lambda grey: 100 + grey // 2).convert("RGBA")
    if kind == "cut-out":
        image.paste((0, 0, 0, 0), (128, 0, 256, 256))
    elif kind == "signature":
        image = Image.new("RGBA", (256, 256))
        ImageDraw.Draw(image).line([(0, 0), (90, 255), (150, 0), (255, 200)], "navy", 3)
    image.save(stored := io.BytesIO(), "PNG")
    return stored.getvalue()


def box_of(kind, x, y):
    """It lies on a line of text that begins at 0, 0, if it is given that place."""
    return (x, y + 12, 130, 0) if "line" in kind else (x, y - 4, 130, 32)


def settings(kind, box):
    x, y, width, height = map(Pt, box)
    place = f"<a:xfrm><a:off x='{x}' y='{y}'/><a:ext cx='{width}' cy='{height}'/></a:xfrm>"
    return f"<a:spPr>{place}{LOOKS[kind][0]}</a:spPr>"


def label(kind):
    return "<a:txBody><a:p><a:r><a:t>Draft</a:t></a:r></a:p></a:txBody>" * (kind == "label")


def hang(paragraph, kind, box, wrap="wrapNone", origin="paragraph", **flags):
    size = Pt(box[2]), Pt(box[3])
    anchor = paragraph.add_run().add_picture(io.BytesIO(picture(kind)), *size)._inline
    anchor.tag = anchor.tag.replace("inline", "anchor")
    anchor.attrib.update({"relativeHeight": "1"} | flags)
    space = f'xmlns="{anchor.nsmap["wp"]}"'
    anchor.insert(1, parse_xml(f"<{wrap} {space}/>"))
    for axis, start, offset in ("V", origin, box[1]), ("H", "column", box[0]):
        at = f'{space} relativeFrom="{start}"><posOffset>{Pt(offset)}</posOffset>'
        anchor.insert(0, parse_xml(f"<position{axis} {at}</position{axis}>"))
    if kind in LOOKS:
        shape = f"<wps:wsp {NAMESPACES}>{settings(kind, box)}{label(kind)}</wps:wsp>"
        anchor.find("*/{*}graphicData")[:] = [parse_xml(shape)]


def letter(kind, box, **placing):
    document = docx.Document()
    hang(document.add_paragraph(SECRET), kind, box, **placing)
    return saved(document)


def slide_with(kind, box, fill=lambda shapes: None):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    if not fill(shapes):
        shapes.add_textbox(0, 0, Pt(600), Pt(200)).text = SECRET
    if kind in LOOKS:
        space = f'xmlns="{shapes._spTree.nsmap["p"]}" {NAMESPACES}'
        shapes._spTree.append(parse_xml(f"<sp {space}>{settings(kind, box)}{label(kind)}</sp>"))
    else:
        shapes.add_picture(io.BytesIO(picture(kind)), *map(Pt, box))
    return saved(deck)


def workbook(kind, box, fill=lambda book, sheet: sheet.write("A1", SECRET)):
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.set_row(0, 20)
        fill(book, sheet)
        sheet.insert_image("A1", "a.png", {"image_data": io.BytesIO(picture(kind))})
    with ZipFile(made) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    x, y, width, height = map(Pt, box)
    drawing = members["xl/drawings/drawing1.xml"].decode()
    anchors = re.findall("<xdr:twoCellAnchor.*?</xdr:twoCellAnchor>", drawing)
    [own] = [anchor for anchor in anchors if "<xdr:pic>" in anchor]
    before = drawing.replace(own, "").removesuffix("</xdr:wsDr>")
    shape = re.search("<xdr:pic>.*</xdr:pic>", own)[0]
    if kind in LOOKS:
        shape = f"<xdr:sp>{settings(kind, box)}{label(kind)}</xdr:sp>"
    place = f"<xdr:pos x='{x}' y='{y}'/><xdr:ext cx='{width}' cy='{height}'/>"
    anchor = f"<xdr:absoluteAnchor>{place}{shape}</xdr:absoluteAnchor>"
    return zipped(members | {"xl/drawings/drawing1.xml": f"{before}{anchor}</xdr:wsDr>"})


def opened(family, kind, box, content=f"<text:p>{SECRET}</text:p>", **members):
    x, y, width, height = box
    place = f'svg:x="{x}pt" svg:y="{y}pt" svg:width="{width}pt" svg:height="{height}pt"'
    line = f'svg:x1="{x}pt" svg:y1="{y}pt" svg:x2="{x + width}pt" svg:y2="{y}pt"'
    corners = " ".join(f"{x},{y}" for x, y in CORNERS)
    tag, own, inside = {
        "label": ("rect", place, "<text:p>Draft</text:p>"),
        **dict.fromkeys(("highlight", "murk"), ("rect", place, "")),
        "freeform": ("polygon", f'{place} svg:viewBox="0 0 100 100" draw:points="{corners}"', ""),
        "star": ("custom-shape", place, '<draw:enhanced-geometry draw:type="star5"/>'),
        **dict.fromkeys(("thick line", "thin line"), ("line", line, "")),
    }.get(kind, ("frame", place, '<draw:image xlink:href="a.png"/>'))
    shape = f'<draw:{tag} draw:style-name="g" {own}>{inside}</draw:{tag}>'
    looks = f"<style:graphic-properties {LOOKS.get(kind, ('', ''))[1]}/>"
    style = f'<style:style style:name="g" style:family="graphic">{looks}</style:style>'
    frame = '<draw:frame svg:width="600pt" svg:height="200pt"><draw:text-box>'
    row = "<table:table-row><table:table-cell>{}</table:table-cell></table:table-row>"
    body = {
        "text": content.replace("</text:p>", f"{shape}</text:p>"),
        "spreadsheet": f"<table:table>{row.format(content)}{row.format(shape)}</table:table>"
        if members
        else f"<table:table>{row.format(content + shape)}</table:table>",
        "presentation": f"<draw:page>{frame}{content}</draw:text-box></draw:frame>{shape}"
        "</draw:page>",
    }[family]
    with ZipFile(file := io.BytesIO(open_document(family, body, style)), "a") as archive:
        for name, data in ({"a": picture(kind)} | members).items():
            archive.writestr(f"{name}.png", data)
    return file.getvalue()


MAKERS = {
    "docx": letter,
    "pptx": slide_with,
    "xlsx": workbook,
    "odt": lambda *given: opened("text", *given),
    "ods": lambda *given: opened("spreadsheet", *given),
    "odp": lambda *given: opened("presentation", *given),
}


def outcome(data, ending, tmp_path):
    """Whether the secret is given, and whether there is a gap. Pictures are not read."""
    (path := tmp_path / f"a.{ending}").write_bytes(data)
    job = job_for(path)
    reading = readers.reader_of(job.media_type).read(job, None)
    is_doubted = any(gap.code == "text_may_be_hidden" for gap in reading.gaps)
    return any(SECRET in block.text for block in reading.blocks), is_doubted
