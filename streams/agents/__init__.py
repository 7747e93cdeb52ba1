"""The stages, and the lanes that each is served by."""

from ..runtime.lanes import Lane
from ..settings import Settings
from .commands import command
from .deliver import deliver
from .memory import MemoryAgent
from .operate import Operator
from .parse import parse, parse_slowly
from .replay import replay
from .restore import restore
from .save import save
from .understand import understand, understand_with_model


def stages(settings: Settings) -> dict[str, list[Lane]]:
    slow = settings.slow_timeout
    models = [settings.model_concurrency, *(m.concurrency for m in settings.models.values())]
    timeout = max([settings.model_timeout, *(m.timeout for m in settings.models.values())])
    memory = MemoryAgent()
    return {
        "restore": [
            Lane("requests", restore),
            Lane("commands", command),
            Lane("replays", replay, settings.replay_concurrency),
        ],
        "parse": [
            Lane("lane.parse", parse, longest_step=settings.parse_timeout),
            Lane("lane.parse-slow", parse_slowly, 4 * settings.processes, slow),
        ],
        "save": [Lane("lane.save", save, longest_step=settings.parse_timeout)],
        "understand": [
            Lane("lane.understand", understand, longest_step=slow),
            # Room for every model's tasks at work, and for some that queue for one that is down.
            Lane("lane.understand-model", understand_with_model, 2 * sum(models) + 128, timeout),
            # Here, because consolidating claims needs this stage's models.
            Lane("lane.memory", memory.handle, 128, slow, chore=memory.tend),
        ],
        "deliver": [Lane("lane.deliver", deliver, longest_step=slow)],
        # Most of an operation is waiting, and one for a slow receiver must not hold up the rest.
        "operate": [Lane("operations", Operator(settings), 256, slow)],
    }
