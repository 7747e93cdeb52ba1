"""Our own readers. Each is registered in pyproject.toml, as a plugin's would be."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any

from ..inference import speaker_files
from .contract import Format, Job, Reader


@cache
def _module(name: str) -> ModuleType:
    """`import_module` is slow even for one that is loaded."""
    return import_module(f".{name}", __package__)


def _deferred(path: str) -> Callable[..., Any]:
    """A function, such as `pdf:read`, whose module is imported only when it is called."""
    module, _, name = path.partition(":")

    def call(*arguments: Any) -> Any:
        return getattr(_module(module), name)(*arguments)

    return call


def _seeing(job: Job) -> object:
    return _deferred("image.engines:ocr_engine")(job.ocr_engine).identity()


def _hearing(job: Job) -> object:
    engine = _deferred("audio.speech.engines:speech_engine")(job.speech.engine)
    return [
        engine.identity(job.speech),
        job.language,
        speaker_files.identity(job.speech),
        job.speakers,
    ]


def _watching(job: Job) -> object:
    return [AUDIO.version, _hearing(job), job.frames and [_seeing(job), job.limits.max_frames]]


def _opening(kind: str) -> bytes:
    """An OpenDocument file's first member holds its type, uncompressed."""
    return f"PK.{{28}}mimetype.{{0,64}}{_OPEN}.{kind}".encode()


_OPEN = "application/vnd.oasis.opendocument"
_OFFICE = "application/vnd.openxmlformats-officedocument"
#: Its track list, read as far as the first cluster, has sound and no picture.
_SOUND_IN_MATROSKA = rb"\x1a\x45\xdf\xa3(?!.*\x86.V_)(?>.*?\x86.A_).*\x1f\x43\xb6\x75"
_WEB_PAGE = rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|(html|table)[\s>])"
_MAIL_HEADERS = rb"(?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?"
#: A sender's address, and a header that only a mail program writes. A typed memo has `From:` too.
_MAIL = rb"(?=%bFrom: [^\n]*@)%b(?i:Message-ID: <|MIME-Version: 1)" % (_MAIL_HEADERS, _MAIL_HEADERS)
_text = partial(Format, is_text=True)

PDF = Reader(
    (
        Format(
            "application/pdf", "pdf", "application/x-pdf application/acrobat", signature=b"%PDF-"
        ),
    ),
    _deferred("pdf:read"),
    version=3,
    libraries="pymupdf",
    medium="page",
    arrange=_deferred("pdf:arrange"),
    extract=_deferred("pdf:extract"),
    page_count=_deferred("pdf:page_count"),
    depends_on=_seeing,
)
DOCX = Reader(
    (
        Format(
            f"{_OFFICE}.wordprocessingml.document",
            "docx docm dotx dotm",
            f"{_OFFICE}.wordprocessingml.template application/vnd.ms-word.document.macroenabled.12",
            member=r"word/(document\w*\.xml|_rels/[^/]+\.xml\.rels)",
        ),
    ),
    _deferred("office.docx.reader:read"),
    version=4,
    libraries="python-docx lxml",
    extract=_deferred("office.enclosed:extract"),
)
PPTX = Reader(
    (
        Format(
            f"{_OFFICE}.presentationml.presentation",
            "pptx pptm ppsx potx",
            f"application/vnd.ms-powerpoint {_OFFICE}.presentationml.slideshow "
            f"{_OFFICE}.presentationml.template "
            "application/vnd.ms-powerpoint.presentation.macroenabled.12",
            member=r"ppt/presentation\w*\.xml",
        ),
    ),
    _deferred("office.pptx.reader:read"),
    version=4,
    libraries="lxml",
    extract=_deferred("office.enclosed:extract"),
)
XLSX = Reader(
    (
        Format(
            f"{_OFFICE}.spreadsheetml.sheet",
            "xlsx xlsm xltx",
            f"{_OFFICE}.spreadsheetml.template application/vnd.ms-excel.sheet.macroenabled.12",
            member=r"xl/workbook\.xml",
        ),
    ),
    _deferred("office.xlsx.reader:read"),
    version=4,
    libraries="lxml openpyxl",
    extract=_deferred("office.enclosed:extract"),
)
ODF = Reader(
    tuple(
        Format(f"{_OPEN}.{kind}", endings, f"{_OPEN}.{kind}-template", signature=_opening(kind))
        for kind, endings in {
            "text": "odt ott",
            "spreadsheet": "ods ots",
            "presentation": "odp otp",
        }.items()
    ),
    _deferred("office.odf.reader:read"),
    version=3,
    libraries="odfdo lxml",
    bytes_per_second=10_000,
    extract=_deferred("office.enclosed:extract"),
)
DOC = Reader(
    (Format("application/msword", "doc dot", member="(?i)WordDocument"),),
    _deferred("office.legacy.doc:read"),
    version=5,
    libraries="olefile",
    extract=_deferred("office.legacy.doc:extract"),
)
XLS = Reader(
    (
        Format(
            "application/vnd.ms-excel",
            "xls xlt",
            # Before Excel 5, and as some programs export it, it is in no compound file.
            signature=rb"\t[\0\x02\x04\x08][\x04\x06\x08\x10]\0..(\x10\0|\x05\0|\0\x01)",
            member="(?i)Workbook|Book",
        ),
    ),
    _deferred("office.legacy.xls:read"),
    version=5,
    libraries="xlrd",
)
RTF = Reader(
    (Format("application/rtf", "rtf", "text/rtf application/x-rtf", signature=rb"\{\\rtf"),),
    _deferred("office.legacy.rtf:read"),
    version=5,
    libraries="firecrawl-anydoc",
    extract=_deferred("office.legacy.rtf:extract"),
)
OUTLOOK = Reader(
    (Format("application/vnd.ms-outlook", "msg", member=r"__properties_version1\.0"),),
    _deferred("text.mail.outlook:read"),
    version=2,
    libraries="python-oxmsg selectolax chardet",
    extract=_deferred("text.mail.outlook:extract"),
)
ZIP = Reader(
    (Format("application/zip", "zip"),),
    _deferred("archive:read"),
    version=1,
    libraries="citestream",
    extract=_deferred("archive:extract"),
)

TEXT = Reader(
    (_text("text/plain", "txt"),),
    _deferred("text.plain:read"),
    version=3,
    libraries="citestream chardet",
)
CSV = Reader(
    (
        _text("text/csv", "csv", "application/csv text/x-csv text/comma-separated-values"),
        _text("text/tab-separated-values", "tsv tab", "text/tsv"),
    ),
    _deferred("text.delimited:read"),
    version=3,
    libraries="citestream chardet",
)
HTML = Reader(
    (
        _text(
            "text/html",
            "html htm xhtml",
            "application/xhtml+xml",
            signature=_WEB_PAGE,
        ),
    ),
    _deferred("text.html.reader:read"),
    version=3,
    libraries="selectolax chardet",
    extract=_deferred("text.html.inline_pictures:extract"),
)
MARKDOWN = Reader(
    (_text("text/markdown", "md markdown", "text/x-markdown"),),
    _deferred("text.markdown:read"),
    version=3,
    libraries="pyromark selectolax chardet",
    extract=_deferred("text.html.inline_pictures:extract"),
)
MAIL = Reader(
    (_text("message/rfc822", "eml", signature=_MAIL),),
    _deferred("text.mail.reader:read"),
    version=3,
    libraries="citestream selectolax chardet",
    extract=_deferred("text.mail.reader:extract"),
)
SUBTITLES = Reader(
    (
        _text("text/vtt", "vtt", signature=rb"(\xef\xbb\xbf)?WEBVTT\s"),
        _text("application/x-subrip", "srt", "text/srt application/srt"),
    ),
    _deferred("text.subtitles:read"),
    version=3,
    libraries="citestream chardet",
)

IMAGE = Reader(
    (
        Format("image/png", "png", "image/apng image/x-png"),
        Format("image/jpeg", "jpg jpeg jfif", "image/jpg image/pjpeg"),
        Format("image/webp", "webp"),
        Format("image/gif", "gif"),
        Format("image/bmp", "bmp", "image/x-bmp image/x-ms-bmp"),
        Format("image/tiff", "tif tiff", "image/tif image/x-tiff"),
        Format(
            "image/heic",
            "heic heif hif",
            "image/heif image/heic-sequence",
            signature=rb"....ftyp(hei[cmsx]|hev[cx]|mif1.{4,20}heic)",
            container="heif",
        ),
        Format("image/avif", "avif", container="heif"),
    ),
    _deferred("image.reader:read"),
    version=3,
    libraries="pillow pillow-heif",
    medium="image",
    arrange=_deferred("image.reader:arrange"),
    page_count=_deferred("image.reader:page_count"),
    depends_on=_seeing,
)
AUDIO = Reader(
    (
        Format("audio/mpeg", "mp3 mp2 mpga", "audio/mp3 audio/x-mp3 audio/mpeg3"),
        Format("audio/aac", "aac", "audio/x-aac audio/aacp audio/vnd.dlna.adts"),
        Format("audio/ac3", "ac3 eac3", "audio/eac3"),
        Format("audio/wav", "wav w64", "audio/x-wav audio/wave audio/vnd.wave"),
        Format("audio/flac", "flac", "audio/x-flac"),
        Format("audio/aiff", "aif aiff aifc", "audio/x-aiff"),
        Format("audio/amr", "amr awb", "audio/amr-wb"),
        Format("audio/x-caf", "caf"),
        Format("audio/basic", "au"),
        Format("audio/x-wavpack", "wv"),
        Format(
            "audio/mp4",
            "m4a m4b",
            "audio/m4a audio/x-m4a audio/x-m4b audio/3gpp",
            signature=rb"....ftypM4[ABP]",
            container="mp4",
        ),
        Format(
            "audio/ogg",
            "ogg oga opus spx",
            "audio/opus audio/x-ogg application/ogg",
            container="ogg",
        ),
        Format(
            "audio/webm",
            "weba mka",
            "audio/x-matroska audio/matroska",
            signature=_SOUND_IN_MATROSKA,
            container="matroska",
        ),
        Format("audio/x-ms-wma", "wma", container="asf"),
    ),
    _deferred("audio.reader:read"),
    version=4,
    libraries="av",
    medium="sound",
    finish=_deferred("audio.speakers.labelling:finish"),
    arrange=_deferred("audio.reader:arrange"),
    depends_on=_hearing,
)
VIDEO = Reader(
    (
        Format("video/mp4", "mp4 m4v", "video/x-m4v application/mp4", container="mp4"),
        Format("video/quicktime", "mov", container="mp4"),
        Format("video/3gpp", "3gp 3g2", "video/3gpp2", signature=rb"....ftyp3g", container="mp4"),
        Format("video/ogg", "ogv", signature=rb"OggS.{0,400}\x80theora", container="ogg"),
        Format("video/webm", "webm", container="matroska"),
        Format("video/x-matroska", "mkv", "video/matroska", container="matroska"),
        Format("video/x-ms-wmv", "wmv asf", "video/x-ms-asf", container="asf"),
        Format("video/x-msvideo", "avi", "video/avi video/msvideo video/vnd.avi"),
        Format("video/x-flv", "flv"),
        Format("video/mpeg", "mpg mpeg vob", container="mpeg"),
        Format("video/mp2t", "m2ts", container="mpeg"),
    ),
    _deferred("video.reader:read"),
    version=4,
    libraries="av pillow",
    medium="video",
    finish=_deferred("audio.speakers.labelling:finish"),
    arrange=_deferred("video.reader:arrange"),
    depends_on=_watching,
)
