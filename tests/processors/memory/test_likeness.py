from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.language.tokens import terms
from citestream.processors.memory.likeness import likeness

TERMS = st.lists(st.sampled_from(terms("dog puppy invoice harbour zqxj 发布")), max_size=4)


def test_a_term_is_like_its_kin_and_unlike_strangers():
    kin, stranger, unknown = likeness(
        terms("dog"), [terms(t) for t in ("puppy", "invoice", "zqxj")]
    )
    assert kin > 0.5 and stranger == unknown == 0


@given(TERMS.filter(bool), st.lists(TERMS, min_size=1, max_size=5))
def test_a_text_scores_the_same_among_any_others(wanted, texts):
    together = likeness(wanted, texts).tolist()
    assert together == [likeness(wanted, [text])[0].tolist() for text in texts]
