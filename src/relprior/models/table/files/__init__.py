"""A table model as a model file and as ONNX."""
