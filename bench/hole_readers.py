"""The readers of `holes.py` that are Python functions. Each makes every check that its format has."""

import struct
import zipfile
import zlib
from typing import Any


def duck(path: str) -> object:
    import duckdb

    with duckdb.connect(path, read_only=True, config={"threads": 1}) as connection:
        return connection.execute("from t").fetchall()


def hdf5(path: str) -> object:
    import h5py

    with h5py.File(path) as file:
        return {name: file[name][:] for name in file}


def parquet(path: str) -> object:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)


def dated_members(path: str) -> object:
    with zipfile.ZipFile(path) as archive:
        return [(entry.date_time, zlib.crc32(archive.read(entry))) for entry in archive.infolist()]


def records(path: str) -> object:
    """After a header, each record is a length, deflated data and a CRC-32. Nothing counts the records."""
    found = []
    with open(path, "rb") as file:
        assert file.read(11) == b"records v1\n"
        while length := file.read(4):
            data = file.read(struct.unpack(">I", length)[0])
            assert file.read(4) == struct.pack(">I", zlib.crc32(data))
            found.append(zlib.decompress(data))
    assert found
    return b"".join(found)


def indexed(path: str) -> object:
    """A checked index leads to checked blocks. Two unchecked bytes lie before one of them."""
    found: list[Any] = []
    with open(path, "rb", buffering=0) as file:
        index = file.read(8 * 40)
        assert file.read(4) == struct.pack("<I", zlib.crc32(index))
        for number, (start, size) in enumerate(struct.iter_unpack("<II", index)):
            file.seek(start)
            if number == 23:
                found.append(int.from_bytes(file.read(2), "little"))
            found.append(zlib.decompress(file.read(size)))
    return found
