"""Models: those that run here, and the client for those behind a server."""

import os
from contextlib import suppress
from pathlib import Path

# CTranslate2 leaves AVX-512 off unless it is asked, since it slowed the first processors that had
# it. Those with VBMI2 are later ones, on which it saves a sixth of an encoder's time.
with suppress(OSError), Path("/proc/cpuinfo").open() as _processors:
    if "avx512_vbmi2" in _processors.read(4096):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
