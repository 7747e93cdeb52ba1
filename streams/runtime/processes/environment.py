"""The environment of a pool's process. It opens users' files, so it is given no keys."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

_SYSTEM = (
    "PATH HOME LANG LC_* TZ TMPDIR XDG_* LD_LIBRARY_PATH DYLD_* PYTHON* "
    "OMP_* OPENBLAS_* MKL_* CT2_* CUDA_* NVIDIA_VISIBLE_DEVICES"
)
#: What it takes to download a model.
_NETWORK = (
    "CITESTREAM_CACHE HF_HOME HF_ENDPOINT HF_HUB_* HF_XET_* SSL_CERT_* REQUESTS_CA_BUNDLE "
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy"
)


def without_keys(also: Iterable[str] = ()) -> dict[str, str]:
    patterns = [*_SYSTEM.split(), *_NETWORK.split(), *also]
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
