"""Seedscope, an open seed-testing instrument."""

import os

# onnxruntime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
# OpenCV would print its own complaints about a damaged photo, without the photo's name.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
