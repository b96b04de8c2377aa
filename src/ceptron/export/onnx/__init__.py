"""ONNX, which needs the extra of that name. Nothing here is imported until it is used."""
