"""An OCR engine that reads the QR codes in a picture, each as a line of text."""

from PIL.Image import Image

from citestream.processors.readers.image.engines import OcrEngine
from citestream.processors.readers.image.text_line import TextLine


def read(image: Image) -> list[TextLine]:
    import cv2
    import numpy

    found, texts, corners, _ = cv2.QRCodeDetector().detectAndDecodeMulti(numpy.asarray(image))
    codes = zip(texts, corners.tolist(), strict=True) if found else ()
    return [TextLine(square, text, 1.0, is_whole=bool(text)) for text, square in codes]


ENGINE = OcrEngine(identity=lambda: "citestream-todo qr 1", read=read)
