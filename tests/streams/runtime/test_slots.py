import asyncio

from hypothesis import given
from hypothesis import strategies as st

from citestream.streams.runtime.slots import Slots


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=12))
def test_live_work_goes_first_and_a_cancelled_waiter_loses_no_slot(waiters):
    async def scenario():
        slots, order = Slots(1), []

        async def take(number, background):
            async with slots.hold(background):
                order.append(number)

        async with slots.hold():
            tasks = [asyncio.create_task(take(n, one[0])) for n, one in enumerate(waiters)]
            await asyncio.sleep(0)
        for task, (_, cancelled) in zip(tasks, waiters, strict=True):
            if cancelled:
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.wait_for(take("last", False), 5)
        return order

    kept = [n for n, (_, cancelled) in enumerate(waiters) if not cancelled]
    assert asyncio.run(scenario()) == [*sorted(kept, key=lambda n: waiters[n][0]), "last"]
