"""The shipped ONNX models, installed as `seedscope_models`, and the recipe that rebuilds them."""
