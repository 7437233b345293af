"""A model file's last bytes hold the SHA-256 of all before them, so that any change to it shows.

It guards against damage and edits, not against a forger. To ONNX, it is one more metadata entry.
"""

import hashlib

import onnx


def sealed(content: bytes) -> bytes:
    entry = onnx.StringStringEntryProto(key="seedscope.sha256", value=hashlib.sha256(content).hexdigest())
    # Protocol buffers that follow each other are read as one.
    return content + bytes(onnx.ModelProto(metadata_props=[entry]).SerializeToString())


def is_sealed(content: bytes) -> bool:
    return sealed(content[: -len(sealed(b""))]) == content
