"""List, for each common English word, the words that an embedding model holds closest to it.

python -m training.related
"""

from base64 import b64decode
from collections import Counter

import numpy as np

from benchmarks.labelled import contracts, tables
from citestream.processors.analysis.extractive.related import FILE
from citestream.processors.inference import embedding, encoder, reranker
from citestream.processors.language.tokens import terms, words

#: BERT's vocabulary is in order of frequency.
COMMONEST = 9000
LEAST_DOCUMENTS = 12
CLOSE, MOST = 0.6, 6


def vocabulary():
    """A word for each term: common words, and those of contracts and annual reports."""
    counts = Counter(
        word
        for document, _ in (*contracts("train"), *tables("train"))
        for word in sorted(set(words(" ".join(block.text for block in document.blocks))))
    )
    tokenizer = encoder.load(reranker.ENGLISH).tokenizer
    usual = [word for word, count in counts.most_common() if count >= LEAST_DOCUMENTS]
    found = {}
    for word in (*usual, *map(tokenizer.id_to_token, range(COMMONEST))):
        if word.isascii() and word.isalpha() and len(word) > 2 and (own := terms(word)):
            found.setdefault(own[0], []).append(word)
    return {term: list(dict.fromkeys(forms))[:2] for term, forms in sorted(found.items())}


def neighbours(forms):
    owners = [term for term, own in forms.items() for _ in own]
    vectors = [b64decode(embedding.embed(word)) for own in forms.values() for word in own]
    matrix = np.array([np.frombuffer(vector, np.int8) for vector in vectors], np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    close = {term: {} for term in forms}
    for term, cosines in zip(owners, matrix @ matrix.T, strict=True):
        for n in np.flatnonzero(cosines > CLOSE):
            if owners[n] != term:
                close[term][owners[n]] = max(cosines[n], close[term].get(owners[n], 0))
    return {term: sorted(own, key=own.get, reverse=True)[:MOST] for term, own in close.items()}


def main():
    related = neighbours(vocabulary())
    FILE.write_text("".join(f"{term} {' '.join(own)}\n" for term, own in related.items() if own))


if __name__ == "__main__":
    main()
