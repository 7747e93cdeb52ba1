"""Whether comparison finds every change and nothing else, beside Python's `difflib`.

CITESTREAM_CORPUS=corpus python -m benchmarks.comparison
"""

import difflib
import os
import random
import re
import textwrap
import time
from itertools import accumulate
from pathlib import Path

from citestream.processors.analysis.diff.changes import compare
from tests.support.samples import from_text

PARAGRAPHS_A_PAGE = 6


def citestream(before, after):
    """Edits only: a move also cites the unchanged text that it came after."""
    changes = [c for c in compare(before, after).changes if "” moved from " not in c.statement]
    cited = (c for change in changes for c in (*change.before, *change.after, *change.beside))
    return {(citation.source_id, citation.location) for citation in cited}


def stdlib_difflib(before, after):
    old, new = ([block.text for block in side.blocks] for side in (before, after))
    return {
        (side.id, block.location)
        for tag, i1, i2, j1, j2 in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
        for side, blocks in ((before, before.blocks[i1:i2]), (after, after.blocks[j1:j2]))
        for block in blocks
    }


def corpus_pairs(corpus):
    """Each pair of versions, with the lines that its diff marks."""
    for diff in sorted(corpus.glob("versions/*.diff")):
        texts = [diff.with_suffix(f".v{n}.md").read_text() for n in (1, 2)]
        changed = set()
        for hunk in re.findall(r"^@@ -(\d+),?(\d*) \+(\d+),?(\d*)", diff.read_text(), re.MULTILINE):
            for source, text, start, size in zip("ab", texts, hunk[::2], hunk[1::2], strict=True):
                numbers = range(int(start), int(start) + int(size or 1))
                lines = text.split("\n")
                changed |= {(source, f"line:{n}") for n in numbers if lines[n - 1].strip()}
        yield diff.stem, from_text(texts[0], "a.md", "a"), from_text(texts[1], "b.md", "b"), changed


def made_pair(corpus, pages):
    """One letter changed in every hundredth paragraph, as many moved, and all wrapped anew."""
    chance = random.Random(pages)
    prose = (corpus / "versions/terms-of-service.v1.md").read_text()
    words = re.findall(r"\b[a-z]{2,}\b", prose)

    def sentence():
        return " ".join(chance.choices(words, k=chance.randint(8, 30))).capitalize() + "."

    old = [" ".join(sentence() for _ in range(4)) for _ in range(pages * PARAGRAPHS_A_PAGE)]
    edited = set(chance.sample(range(len(old)), len(old) // 100))
    new = [(n, text.replace(" ", "q ", 1) if n in edited else text) for n, text in enumerate(old)]
    for _ in edited:
        new.insert(chance.randrange(len(new)), new.pop(chance.randrange(len(new))))
    before = from_text("\n\n".join(old), "a.txt", "a")
    wrapped = [textwrap.fill(text, 72) for _, text in new]
    after = from_text("\n\n".join(wrapped), "b.txt", "b")
    starts = accumulate((text.count("\n") + 2 for text in wrapped), initial=1)
    changed = {("a", f"line:{2 * n + 1}") for n in edited}
    changed |= {("b", f"line:{at}") for (n, _), at in zip(new, starts, strict=False) if n in edited}
    return f"{pages} made pages", before, after, changed


def main():
    corpus = Path(os.environ["CITESTREAM_CORPUS"])
    print("| Versions | Tool | Changed lines found | Other lines reported | Time |")
    print("| --- | --- | --- | --- | --- |")
    pairs = [*corpus_pairs(corpus), *(made_pair(corpus, pages) for pages in (50, 500, 5000))]
    for name, before, after, changed in pairs:
        for tool in (citestream, stdlib_difflib):
            start = time.perf_counter()
            found = tool(before, after)
            elapsed = time.perf_counter() - start
            print(
                f"| {name} | {tool.__name__} | {len(found & changed)} of {len(changed)} "
                f"| {len(found - changed)} | {elapsed * 1000:.0f} ms |"
            )


if __name__ == "__main__":
    main()
