from citestream.processors.memory.debts import debts
from citestream.processors.memory.index import Index
from citestream.schemas.memory import Forgotten, key_of
from citestream.schemas.request import Scope


def test_an_erasure_that_is_put_off_holds_back_no_other_tasks_expiry():
    locked, free = marks = [
        Forgotten(tenant="acme", scope=Scope(user="ana"), id=name, hard=False, cause="expired")
        for name in ("locked", "free")
    ]
    index, put_off = Index(""), [(locked.owner, locked.id)]
    index.apply([(n, key_of(one), one.to_bytes()) for n, one in enumerate(marks)], 2)
    assert debts(index, put_off).tombstone == [key_of(free)]

    index.apply([(2, key_of(free), None)], 3)
    assert not debts(index, put_off)
    assert debts(index).tombstone == [key_of(locked)]
    index.close()
