from .kind import Done
from .kind import Invocation as Job

__all__ = ["Done", "Job"]
