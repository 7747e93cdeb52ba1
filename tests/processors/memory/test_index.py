from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.memory.index import Index
from citestream.schemas.memory import Forgotten, owner_of
from tests.support.memory import SCOPE, indexed, turn

STEPS = st.lists(st.sampled_from(["red kite", "blue kite", "red fox", "forget"]), max_size=8)


@given(STEPS)
def test_a_terms_holders_keep_up_with_what_is_remembered_and_forgotten(steps):
    index, live = Index(), {}
    for n, step in enumerate(steps):
        if step != "forget":
            live[f"t{n}"] = step
            indexed(turn(f"t{n}", step, n, vector=lambda _: None), index)
        elif live:
            del live[first := next(iter(live))]
            indexed([Forgotten(tenant="acme", scope=SCOPE, id=first, hard=False)], index)
        held = index.holding(owner_of("acme", SCOPE), "red")
        assert held.tolist() == ["red" in text for text in live.values()]
