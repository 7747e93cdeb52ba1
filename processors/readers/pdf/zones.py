"""Where the layout model in PyMuPDF's wheel sees tables on a page."""

from functools import cache
from pathlib import Path
from unittest.mock import patch

import pymupdf

from ....schemas.evidence import Box
from ...inference.onnx_session import session

# Importing the package would load every model in it, unless it finds one at work already.
with patch.object(pymupdf, "_get_layout", print):
    from pymupdf.layout.onnx.BoxRFDGNN import BoxRFDGNN


class _Model(BoxRFDGNN):
    """Only the network that looks at lines of text. With the one that looks at pixels, it takes
    three times as long and finds no more tables."""

    def __init__(self) -> None:
        super().__init__(feature_set_name="rf", imf_model_path="", table_grid_model_ver="V1")
        self.table_grid_extractor = None

    def load_onnx_model(self, model_path: str) -> None:
        self.session = session(Path(model_path), threads=1)


_model = cache(_Model)


def table_zones(page: pymupdf.Page) -> list[Box]:
    return [(x0, y0, x1, y1) for x0, y0, x1, y1, kind in _model().predict(page) if kind == "table"]
