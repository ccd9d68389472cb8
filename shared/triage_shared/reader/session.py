"""Opens an ONNX model the same way for the reader and for the answer model."""

from pathlib import Path

import onnxruntime


def open_session(graph: Path) -> onnxruntime.InferenceSession:
    """Opens a session with one thread, because tickets are already spread over the cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The memory plan would be redone for every input length.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
