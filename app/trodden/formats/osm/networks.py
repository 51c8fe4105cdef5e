"""A network as bytes: a JSON header, then its arrays as they lie in memory."""

import dataclasses
import mmap
import os
import struct
from pathlib import Path

import numpy as np
import orjson

from trodden.domain.errors import UnreadableFile
from trodden.domain.networks import Network

# Raise this whenever an array changes its meaning. Stored networks must then be built again.
VERSION = 1
MAGIC = b"trodnet\0"
PREFIX = struct.Struct("<8sII")  # the magic, the version and the size of the header
ALIGNMENT = 8


def to_bytes(network: Network) -> bytes:
    values = {field.name: getattr(network, field.name) for field in dataclasses.fields(network)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    header = orjson.dumps({"arrays": layout, "kinds": network.kinds, "names": network.names})
    pieces: list[bytes | memoryview] = [PREFIX.pack(MAGIC, VERSION, len(header))]
    for piece in (memoryview(header), *(array.data for array in arrays.values())):
        pieces += [piece, bytes(-piece.nbytes % ALIGNMENT)]
    return b"".join(pieces)


def from_bytes(data: bytes | mmap.mmap) -> Network:
    """The network, whose arrays are views of `data`. Only give it what `to_bytes` wrote."""
    if len(data) < PREFIX.size or PREFIX.unpack_from(data)[:2] != (MAGIC, VERSION):
        raise UnreadableFile(f"This is no saved network of version {VERSION}. Build it again.")
    offset = PREFIX.size + PREFIX.unpack_from(data)[2]
    arrays = {}
    try:
        header = orjson.loads(data[PREFIX.size : offset])
        for name, (dtype, shape) in header["arrays"].items():
            offset += -offset % ALIGNMENT
            arrays[name] = np.frombuffer(data, dtype, np.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
    except ValueError as error:
        raise UnreadableFile("The saved network is cut short. Build it again.") from error
    return Network(**arrays, kinds=header["kinds"], names=header["names"])


def from_file(path: str | os.PathLike[str]) -> Network:
    """Maps the file, so processes share one copy. Replace such a file; never write into it."""
    with Path(path).open("rb") as file:
        return from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def is_saved(path: str | os.PathLike[str]) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
