"""The terms that memory is searched by, and the question that keywords stand for."""

import re

from ..analysis.answers.question import is_question
from ..language.tokens import asked_terms, is_english, terms

#: Words that say what kind of answer is wanted, and seldom stand in it.
_ANSWER_KINDS = set(terms("date time"))
_QUESTION_WORDS = re.compile(
    "是?什么时候|是?什么|是?多少|在?哪[里儿个天]?|是?谁|怎么样?|[吗呢]"
    "|は?(?:いつ|どこ|何|誰)|ですか|ますか|언제|어디|무엇|누구|입니까|인가요"
)
_HAN = re.compile("[\u3400-\u9fff]")


def held(text: str) -> list[str]:
    """A text's terms, with each Han character too, since one alone can be a word."""
    return terms(text) + _HAN.findall(text)


def asked(query: str) -> set[str]:
    found = asked_terms(_QUESTION_WORDS.sub(" ", query)) or asked_terms(query)
    return found - _ANSWER_KINDS or found


def as_question(query: str) -> str:
    """Keywords ask for the thing that they name: "my tax code" is "What is my tax code?"."""
    if is_question(query) or not is_english(query):
        return query
    phrase = re.search(r"(?:^the|\bmy|\bour) .*", query, re.IGNORECASE | re.DOTALL)
    return f"What is {(phrase[0] if phrase else f'the {query}').strip(' .!')}?"
