"""How often extractive `question` has a labelled passage among its first findings.

CITESTREAM_CORPUS=corpus python -m benchmarks.retrieval

With `bm25s` installed, its ranking of the same sentences is shown beside ours.
"""

import importlib.util
import json
import os
import statistics
import time
from pathlib import Path

from citestream.processors.analysis.modes import question
from citestream.processors.analysis.sentences import sentences
from citestream.schemas.request import Request, Source
from tests.support.samples import from_file


def contract_questions(corpus):
    """Each hypothesis that has spans, with a test of whether a citation overlaps one."""
    for path in sorted(corpus.glob("contract/*.txt")):
        document = from_file(path)
        # Readers normalise white space, so both sides count only the other characters.
        raw = path.read_bytes().decode()
        whole, starts, at = squeeze(raw), [], 0
        for block in document.blocks:
            starts.append(at := whole.index(squeeze(block.text), at))
            at += len(squeeze(block.text))
        for label in json.loads(path.with_suffix(".labels.json").read_bytes())["annotations"]:
            spans = [
                (len(squeeze(raw[: span["start"]])), len(squeeze(raw[: span["end"]])))
                for span in label["spans"]
            ]

            def is_labelled(cited, spans=spans, starts=starts, blocks=document.blocks):
                start = starts[cited.block] + len(squeeze(blocks[cited.block].text[: cited.start]))
                end = start + len(squeeze(cited.quote))
                return any(start < stop and first < end for first, stop in spans)

            if spans:
                yield document, label["hypothesis"], is_labelled


def meeting_questions(corpus):
    for path in sorted(corpus.glob("meeting/*.txt")):
        document = from_file(path)
        for label in json.loads(path.with_suffix(".labels.json").read_bytes())["queries"]:

            def is_labelled(cited, lines=label["lines"]):
                line = int(cited.location.removeprefix("line:"))
                return any(first <= line <= last for first, last in lines)

            yield document, label["query"], is_labelled


def squeeze(text):
    return "".join(text.split())


def citestream(document, asked):
    sources = [Source(id=document.id, sha256=document.sha256)]
    request = Request(id="bench", mode="question", instruction=asked, sources=sources)
    return question.without_model(request, [document]).findings


def bm25s(document, asked):
    import bm25s
    import Stemmer

    found = sentences(document)
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize([s.text for s in found], **options), show_progress=False)
    best, _ = index.retrieve(bm25s.tokenize(asked, **options), k=3, show_progress=False)
    return [found[n].cite() for n in best[0]]


def main():
    corpus = Path(os.environ["CITESTREAM_CORPUS"])
    rankers = [citestream, *([bm25s] if importlib.util.find_spec("bm25s") else [])]
    print("| Questions | Ranker | First | In first three | Median quote | Median time |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, questions in (("contract", contract_questions), ("meeting", meeting_questions)):
        cases = list(questions(corpus))
        for rank in rankers:
            rank(*cases[0][:2])
            marks, lengths, times = [], [], []
            for document, asked, is_labelled in cases:
                start = time.perf_counter()
                cited = rank(document, asked)[:3]
                times.append(time.perf_counter() - start)
                marks.append([is_labelled(citation) for citation in cited])
                lengths += [len(citation.quote) for citation in cited]
            first, three = (statistics.mean(any(m[:k]) for m in marks) for k in (1, 3))
            print(
                f"| {len(cases)} {name} | {rank.__name__} | {first:.0%} | {three:.0%} "
                f"| {statistics.median(lengths):.0f} characters "
                f"| {statistics.median(times) * 1000:.0f} ms |"
            )


if __name__ == "__main__":
    main()
