"""Give each common English term a short vector, from the embedding model's reading of its words.

python -m training.likeness
"""

import numpy as np
from tokenizers import Tokenizer

from citestream.processors.inference import embedding, hub
from citestream.processors.language.tokens import terms
from citestream.processors.memory.likeness import FILE
from citestream.processors.memory.query import decoded

DIMENSIONS = 64
#: A term stands for its commonest words, and BERT's vocabulary is in order of frequency.
FORMS = 2


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def main():
    tokenizer = Tokenizer.from_file(str(hub.folder(embedding.FILES) / "tokenizer.json"))
    forms = {}
    for word in map(tokenizer.id_to_token, range(tokenizer.get_vocab_size())):
        if word.isascii() and word.isalpha() and len(word) > 2 and embedding.has_meaning(word):
            forms.setdefault(terms(word)[0], []).append(word)
    read = ([decoded(embedding.embed(word)) for word in own[:FORMS]] for own in forms.values())
    vectors = unit(np.array([unit(np.array(own, float)).sum(axis=0) for own in read]))
    vectors = unit(vectors - vectors.mean(axis=0))
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -DIMENSIONS:]
    short = np.vstack([np.zeros(DIMENSIONS), unit(vectors @ axes)])
    names = np.frombuffer("\n".join(["", *forms]).encode(), np.uint8)
    np.savez_compressed(FILE, terms=names, vectors=np.round(short * 127).astype(np.int8))


if __name__ == "__main__":
    main()
