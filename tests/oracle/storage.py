"""Observations as JSON, one gzipped file for each family of cases."""

import base64
import gzip
import json
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).parent / "recorded"


def plain(value):
    """Only what JSON has, with tagged dicts for bytes and arrays."""
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, (np.ndarray, np.generic, complex)):
        array = np.asarray(value)
        if array.dtype.kind in "OSU":
            return {"$objects": plain(array.reshape(-1).tolist()), "shape": list(array.shape)}
        name = str(array.dtype)
        if array.dtype.names or name == "bfloat16":
            array = array.astype(array.dtype[0] if array.dtype.names else np.float32)
        data = plain(array.astype(array.dtype.newbyteorder("<")).tobytes())
        return {"$array": data, "shape": list(array.shape), "as": array.dtype.name, "dtype": name}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    assert value is None or isinstance(value, (bool, int, float, str)), (
        repr(value) + " is not plain"
    )
    return value


def array_of(entry):
    data = base64.b64decode(entry["$array"]["$bytes"])
    return np.frombuffer(data, np.dtype(entry["as"]).newbyteorder("<")).reshape(entry["shape"])


def read(folder, family):
    path = Path(folder) / (family + ".json.gz")
    return json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}


def write(folder, family, observations):
    # With no time stamp, the same results make the same file.
    with gzip.GzipFile(Path(folder) / (family + ".json.gz"), "wb", mtime=0) as file:
        file.write(json.dumps(observations, sort_keys=True).encode())
