"""Fitted models to ONNX files that provably score the same."""
