"""Cross-encoders that score how well each passage answers a question."""

from collections.abc import Sequence

from . import encoder, hub

ENGLISH = hub.Model(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    encoder.FILES,
    "reranker_unavailable",
)
MULTILINGUAL = hub.Model(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    encoder.FILES,
    "reranker_unavailable",
)

_MAX_TOKENS = 320


def relevance(model: hub.Model, question: str, passages: Sequence[str]) -> list[float]:
    """A logit for each passage: about -11 when it is unrelated, above 0 when it answers."""
    pairs = ((question, passage) for passage in passages)
    return encoder.load(model, _MAX_TOKENS).classify(pairs)[:, 0].tolist()
