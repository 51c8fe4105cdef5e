"""A network as bytes: a JSON header, then its arrays as they lie in memory."""

import dataclasses
import mmap
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from trodden.domain.errors import UnreadableFile
from trodden.domain.networks import NO_ARC, Network
from trodden.domain.profiles import PROFILES
from trodden.kernels.matching import connected

# Raise this whenever an array changes its meaning, and let `from_bytes` upgrade the older ones.
VERSION = 2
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
    if len(data) < PREFIX.size or PREFIX.unpack_from(data)[0] != MAGIC:
        raise UnreadableFile("This is no saved network. Build it again.")
    _, version, header_size = PREFIX.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise UnreadableFile(f"This network has version {version}, not {VERSION}. Build it again.")
    offset = PREFIX.size + header_size
    arrays = {}
    try:
        header = orjson.loads(data[PREFIX.size : offset])
        for name, (dtype, shape) in header["arrays"].items():
            offset += -offset % ALIGNMENT
            arrays[name] = np.frombuffer(data, dtype, np.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
    except ValueError as error:
        raise UnreadableFile("The saved network is cut short. Build it again.") from error
    fields: dict[str, Any] = arrays | {"kinds": header["kinds"], "names": header["names"]}
    return _from_version_1(fields) if version == 1 else Network(**fields)


def _from_version_1(fields: dict[str, Any]) -> Network:
    """It had no bans through ways, none for buses, which get the cars', and no arc summaries."""
    profiles = fields["banned_profiles"]
    added = {
        "banned_profiles": profiles | (profiles & 1) << PROFILES.index("bus"),
        "ban_starts": np.zeros(len(profiles), np.uint32),
        "ban_approaches": np.array([NO_ARC], np.uint32),
        **dict.fromkeys(("arcs", "breaks", "cell_boxes"), np.empty(0, np.uint8)),
    }
    return connected(Network(**fields | added))


def from_file(path: str | os.PathLike[str]) -> Network:
    """Maps the file, so processes share one copy. Replace such a file; never write into it."""
    with Path(path).open("rb") as file:
        return from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def is_saved(path: str | os.PathLike[str]) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
