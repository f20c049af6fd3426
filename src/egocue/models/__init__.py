"""Encoders, the note reader and the captioner, each loaded on first use."""

import os

# ONNX Runtime reports to Microsoft as it loads, before its API can stop it. Piper and Whisper load it too.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
