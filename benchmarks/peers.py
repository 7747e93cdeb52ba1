"""Other document readers, run in an environment of their own so that ours stays as it is.

    python -m venv peers
    peers/bin/pip install kreuzberg liteparse 'markitdown[pdf,docx,pptx,xlsx]'

Their OCR is Tesseract: set TESSDATA_PREFIX to a folder that holds `eng.traineddata`.
LiteParse reads office files only where LibreOffice is installed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

NAMES = ("Kreuzberg", "LiteParse", "MarkItDown")


def corpus():
    return Path(os.environ.get("CITESTREAM_CORPUS") or sys.exit("Set CITESTREAM_CORPUS."))


def add_option(parser):
    parser.add_argument("--peers", default=sys.executable, help="a Python that has the peers")


def run(python, name, paths, *flags):
    """Each file's text by page, the best wall time and the mean CPU time. None if absent."""
    command = [python, "-I", __file__, name, *flags, *map(str, paths)]
    # Tesseract's threads only get in each other's way on a few cores.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if done.returncode:
        print(f"{name} did not run: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        return None
    return json.loads(done.stdout.strip().split("\n")[-1])


def kreuzberg(ocr):
    import kreuzberg as k

    config = k.ExtractionConfig(
        use_cache=False,
        enable_quality_processing=ocr,
        disable_ocr=not ocr,
        ocr=k.OcrConfig(backend="tesseract", language="eng") if ocr else None,
        pages=k.PageConfig(extract_pages=True),
    )

    def read(path):
        result = k.extract_file_sync(path, config=config)
        # What it reads by OCR is only in `content`.
        if path.endswith(".pdf") and any(page["content"].strip() for page in result.pages or []):
            return {page["page_number"]: page["content"] for page in result.pages}
        return {"": result.content}

    return read


def liteparse(ocr):
    from liteparse import LiteParse

    parser = LiteParse(ocr_enabled=ocr, quiet=True, tessdata_path=os.environ.get("TESSDATA_PREFIX"))
    return lambda path: {page.page_num: page.text for page in parser.parse(path).pages}


def markitdown(ocr):
    from markitdown import MarkItDown

    converter = MarkItDown()
    return lambda path: {"": converter.convert(path).text_content}


def main(name, *arguments):
    ocr = "--ocr" in arguments
    paths = [argument for argument in arguments if argument != "--ocr"]
    readers = [globals()[name.lower()](with_ocr) for with_ocr in sorted({False, ocr})]

    def attempt(path):
        """OCR is only for files with no text: left on, it spends minutes on a paper's figures."""
        for read in readers:
            try:
                pages = read(path)
            except Exception as error:
                print(f"{path}: {error}", file=sys.stderr)
                continue
            if any(text.strip() for text in pages.values()):
                return pages
        return {}

    rounds = []
    while len(rounds) < (1 if ocr else 7) and sum(wall for wall, _ in rounds) < 10:
        wall, cpu = time.perf_counter(), time.process_time()
        pages = [attempt(path) for path in paths]
        rounds.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = min(rounds)[0], mean(cpu for _, cpu in rounds[1:] or rounds)
    print(json.dumps({"pages": pages, "wall": wall, "cpu": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])
