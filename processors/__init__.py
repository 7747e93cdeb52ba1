"""The work itself, as plain code: no Kafka, Faust or Redis."""

import os

# ONNX Runtime reports to Microsoft, and the hub's client to Hugging Face, unless this is set before
# they are imported. Every process imports this package before any library that brings them in.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
