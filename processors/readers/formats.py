"""The table of formats. A new format is one reader module and one row here."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class Reader:
    module: str
    """A module beside this one that follows `contract`. It is imported when first used."""
    version: int
    """Raise it when the reader's output changes, so that stored evidence is not reused."""
    library: str
    """The distribution that does the decoding."""

    def load(self) -> ModuleType:
        return import_module(f".{self.module}", __package__)

    @property
    def decoder(self) -> str:
        """The label on what this reader produces, such as `lxml 6.0.2`."""
        return _label(self.library)


@cache
def _label(library: str) -> str:
    from importlib.metadata import version

    return f"{library} {version(library)}"


PDF = Reader("pdf", 1, "pymupdf")
IMAGE = Reader("image.reader", 1, "pillow")
AUDIO = Reader("audio.reader", 1, "av")
VIDEO = Reader("video.reader", 1, "av")
DOCX = Reader("office.docx.reader", 1, "python-docx")
PPTX = Reader("office.pptx.reader", 1, "lxml")
XLSX = Reader("office.xlsx", 1, "lxml")
TEXT = Reader("text.plain", 1, "citestream")
CSV = Reader("text.delimited", 1, "citestream")
HTML = Reader("text.html.reader", 1, "selectolax")
MARKDOWN = Reader("text.markdown", 1, "pyromark")
MAIL = Reader("text.mail", 1, "citestream")
SUBTITLES = Reader("text.subtitles", 1, "citestream")

#: Their bytes do not tell them apart, so the declared type or the name chooses.
TEXT_READERS = {TEXT, CSV, HTML, MARKDOWN, MAIL, SUBTITLES}


@dataclass(frozen=True)
class Format:
    media_type: str
    reader: Reader
    endings: str
    aliases: str = ""
    """Other names that programs give this type. Like `endings`, separated by spaces."""
    container: str = ""
    """Formats in one container cannot be told apart by their first bytes."""

    @property
    def label(self) -> str:
        return self.endings.split()[0].upper()

    @property
    def is_text(self) -> bool:
        return self.reader in TEXT_READERS


_OFFICE = "application/vnd.openxmlformats-officedocument"

FORMATS = [
    Format("application/pdf", PDF, "pdf", "application/x-pdf application/acrobat"),
    Format(
        f"{_OFFICE}.wordprocessingml.document",
        DOCX,
        "docx docm dotx dotm",
        f"application/msword {_OFFICE}.wordprocessingml.template "
        "application/vnd.ms-word.document.macroenabled.12",
    ),
    Format(
        f"{_OFFICE}.presentationml.presentation",
        PPTX,
        "pptx pptm ppsx potx",
        f"application/vnd.ms-powerpoint {_OFFICE}.presentationml.slideshow "
        f"{_OFFICE}.presentationml.template "
        "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    ),
    Format(
        f"{_OFFICE}.spreadsheetml.sheet",
        XLSX,
        "xlsx xlsm xltx",
        f"application/vnd.ms-excel {_OFFICE}.spreadsheetml.template "
        "application/vnd.ms-excel.sheet.macroenabled.12",
    ),
    Format("text/plain", TEXT, "txt"),
    Format("text/csv", CSV, "csv", "application/csv text/x-csv text/comma-separated-values"),
    Format("text/tab-separated-values", CSV, "tsv tab", "text/tsv"),
    Format("text/html", HTML, "html htm xhtml", "application/xhtml+xml"),
    Format("text/markdown", MARKDOWN, "md markdown", "text/x-markdown"),
    Format("message/rfc822", MAIL, "eml"),
    Format("text/vtt", SUBTITLES, "vtt"),
    Format("application/x-subrip", SUBTITLES, "srt", "text/srt application/srt"),
    Format("image/png", IMAGE, "png", "image/apng image/x-png"),
    Format("image/jpeg", IMAGE, "jpg jpeg jfif", "image/jpg image/pjpeg"),
    Format("image/webp", IMAGE, "webp"),
    Format("image/gif", IMAGE, "gif"),
    Format("image/bmp", IMAGE, "bmp", "image/x-bmp image/x-ms-bmp"),
    Format("image/tiff", IMAGE, "tif tiff", "image/tif image/x-tiff"),
    Format("image/heic", IMAGE, "heic heif hif", "image/heif image/heic-sequence", "heif"),
    Format("image/avif", IMAGE, "avif", "", "heif"),
    Format("audio/mpeg", AUDIO, "mp3 mp2 mpga", "audio/mp3 audio/x-mp3 audio/mpeg3"),
    Format("audio/aac", AUDIO, "aac", "audio/x-aac audio/aacp audio/vnd.dlna.adts"),
    Format("audio/ac3", AUDIO, "ac3 eac3", "audio/eac3"),
    Format("audio/wav", AUDIO, "wav w64", "audio/x-wav audio/wave audio/vnd.wave"),
    Format("audio/flac", AUDIO, "flac", "audio/x-flac"),
    Format("audio/aiff", AUDIO, "aif aiff aifc", "audio/x-aiff"),
    Format("audio/amr", AUDIO, "amr awb", "audio/amr-wb"),
    Format("audio/x-caf", AUDIO, "caf"),
    Format("audio/basic", AUDIO, "au"),
    Format("audio/x-wavpack", AUDIO, "wv"),
    Format("audio/mp4", AUDIO, "m4a m4b", "audio/m4a audio/x-m4a audio/x-m4b audio/3gpp", "mp4"),
    Format("video/mp4", VIDEO, "mp4 m4v", "video/x-m4v application/mp4", "mp4"),
    Format("video/quicktime", VIDEO, "mov", "", "mp4"),
    Format("video/3gpp", VIDEO, "3gp 3g2", "video/3gpp2", "mp4"),
    Format("audio/ogg", AUDIO, "ogg oga opus spx", "audio/opus audio/x-ogg application/ogg", "ogg"),
    Format("video/ogg", VIDEO, "ogv", "", "ogg"),
    Format("audio/webm", AUDIO, "weba mka", "audio/x-matroska audio/matroska", "matroska"),
    Format("video/webm", VIDEO, "webm", "", "matroska"),
    Format("video/x-matroska", VIDEO, "mkv", "video/matroska", "matroska"),
    Format("audio/x-ms-wma", AUDIO, "wma", "", "asf"),
    Format("video/x-ms-wmv", VIDEO, "wmv asf", "video/x-ms-asf", "asf"),
    Format("video/x-msvideo", VIDEO, "avi", "video/avi video/msvideo video/vnd.avi"),
    Format("video/x-flv", VIDEO, "flv"),
    Format("video/mpeg", VIDEO, "mpg mpeg vob", "", "mpeg"),
    Format("video/mp2t", VIDEO, "m2ts", "", "mpeg"),
]

BY_TYPE = {name: row for row in FORMATS for name in (row.media_type, *row.aliases.split())}
BY_ENDING = {ending: row for row in FORMATS for ending in row.endings.split()}
