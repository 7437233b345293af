"""ONNX files and their cards: load, check, score."""
