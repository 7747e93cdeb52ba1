"""ONNX Runtime, set up for a worker that already runs one process for each core."""

from pathlib import Path

import onnxruntime


def session(network: Path | str | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Every input has its own shape, so there is no plan of memory worth keeping.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
