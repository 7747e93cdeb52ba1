"""How many of the corpus's phrases each reader finds, PDF phrases on their own page.

CITESTREAM_CORPUS=... python -m benchmarks.reading [--direct] [--peers PYTHON]
"""

import argparse
import json
import re
import subprocess
import sys
import unicodedata
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks import peers

FOLDERS = ("pdf", "docx", "office", "image")
CITESTREAM = Path(sys.executable).with_name("citestream")


def plain(text):
    """The corpus's rule for comparing: case, punctuation and spacing do not count."""
    return re.sub(r"(?:[^\w☒☐]|_)+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


@contextmanager
def running():
    """Keep the pipeline up, so that it does not start afresh for each file."""
    up = subprocess.Popen([CITESTREAM, "up"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        up.terminate()
        up.wait()


def through_cli(path):
    command = [CITESTREAM, "parse", path, "--json"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return [block for line in output.split("\n") if line for block in json.loads(line)["blocks"]]


def directly(path):
    from citestream.schemas.errors import CitestreamError
    from tests.support.reading import read_file

    try:
        return [block.model_dump() for block in read_file(path).blocks]
    except CitestreamError:
        return []


def by_page(blocks):
    pages = defaultdict(list)
    for block in blocks:
        kind, _, number = block["location"].partition(":")
        pages[number if kind == "page" else ""].append(block["text"])
    return {number: "\n".join(texts) for number, texts in pages.items()}


def misses(entry, pages):
    """The phrases not found. A reader that names no pages is excused from naming the right one."""
    pages = {number: plain(text) for number, text in pages.items()}
    places = entry.get("must_contain_pages") or [[]] * len(entry["must_contain"])
    for phrase, numbers in zip(entry["must_contain"], places, strict=True):
        if numbers and "" not in pages:
            found = all(plain(phrase) in pages.get(str(number), "") for number in numbers)
        else:
            found = plain(phrase) in " ".join(pages.values())
        if not found:
            yield phrase


def leaks(entry, pages):
    """Forbidden text. Markup is mostly punctuation, so it is looked for as it is written."""
    text = "\n".join(pages.values())
    return [
        phrase
        for phrase in entry["must_not_contain"]
        if (plain(phrase) in plain(text) if re.fullmatch(r"[\w ,.]+", phrase) else phrase in text)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--direct", action="store_true", help="call the readers, with no Kafka")
    peers.add_option(parser)
    options = parser.parse_args()
    corpus = peers.corpus()
    entries = map(json.loads, (corpus / "manifest.jsonl").read_text().splitlines())
    # The locked PDF counts against every reader: none is given its password.
    entries = [entry for entry in entries if entry["file"].startswith(FOLDERS)]
    paths = [corpus / entry["file"] for entry in entries]
    read = directly if options.direct else through_cli
    with nullcontext() if options.direct else running():
        results = {"Citestream": [by_page(read(path)) for path in paths]}
    for name in peers.NAMES:
        if found := peers.run(options.peers, name, paths, "--ocr"):
            results[name] = found["pages"]

    print(f"| Reader | {' | '.join(FOLDERS)} | All | Forbidden text |")
    print("| --- " * (len(FOLDERS) + 3) + "|")
    for name, outputs in results.items():
        found, wanted, leaked = defaultdict(int), defaultdict(int), 0
        for entry, pages in zip(entries, outputs, strict=True):
            folder, missed = entry["file"].split("/")[0], list(misses(entry, pages))
            wanted[folder] += len(entry["must_contain"])
            found[folder] += len(entry["must_contain"]) - len(missed)
            leaked += len(leaks(entry, pages))
            if name == "Citestream" and (faults := missed + leaks(entry, pages)):
                print(f"{entry['file']}: {faults}", file=sys.stderr)
        cells = " | ".join(f"{found[folder]}/{wanted[folder]}" for folder in FOLDERS)
        print(f"| {name} | {cells} | {sum(found.values()) / sum(wanted.values()):.1%} | {leaked} |")


if __name__ == "__main__":
    main()
