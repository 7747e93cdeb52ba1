import asyncio

from hypothesis import given
from hypothesis import strategies as st

from citestream.streams.runtime.slots import Share, Slots

SHARES = st.builds(
    Share, st.sampled_from("ab"), st.sampled_from(["interactive", "normal", "bulk"]), st.booleans()
)


def served(shares, cancelled=()):
    """The order in which waiters get the one slot."""

    async def scenario():
        slots, order = Slots(1), []

        async def take(number, share):
            await slots.acquire(share)
            order.append(number)
            slots.release(share)

        await slots.acquire(Share("first"))
        tasks = [asyncio.create_task(take(*pair)) for pair in enumerate(shares)]
        await asyncio.sleep(0)
        slots.release(Share("first"))
        for number in cancelled:
            tasks[number].cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await take("last", Share())
        return order[:-1]

    return asyncio.run(scenario())


def test_tenants_take_turns_whatever_their_priority():
    assert served([Share("a", "interactive")] * 3 + [Share("b", "bulk")] * 2) == [0, 3, 1, 4, 2]


def test_a_tenant_gets_no_more_turns_by_using_several_priorities():
    shares = [Share("a", "bulk"), Share("a"), Share("a", "interactive"), Share("b"), Share("b")]
    assert served(shares) == [2, 3, 1, 4, 0]


@given(st.lists(st.tuples(SHARES, st.booleans()), max_size=12))
def test_live_work_goes_first_and_a_cancelled_waiter_loses_no_slot(waiters):
    shares = [share for share, _ in waiters]
    cancelled = {number for number, (_, is_cancelled) in enumerate(waiters) if is_cancelled}
    order = served(shares, cancelled)
    assert sorted(order) == sorted(set(range(len(shares))) - cancelled)
    assert order == sorted(order, key=lambda number: shares[number].replay)
    for share in shares:
        own = [number for number in order if shares[number] == share]
        assert own == sorted(own)


async def test_only_a_share_with_no_slot_gets_a_spare_one():
    slots = Slots(1, spare=1)
    await slots.acquire(Share("a"))
    waiting = [Share("a"), Share("b", replay=True), Share("c"), Share("d")]
    tasks = [asyncio.create_task(slots.acquire(share)) for share in waiting]
    await tasks[2]
    slots.release(Share("a"))  # The spare one is not passed on.
    await asyncio.sleep(0)
    assert [task.done() for task in tasks] == [False, False, True, False]
    for task in tasks:
        task.cancel()
