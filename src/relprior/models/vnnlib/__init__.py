"""A claim as ONNX and VNN-LIB, for an outside verifier. It shares no code with the provers."""
