"""Values and files for the tests of how a Python result is read.

`python python_results.py GROUP` checks a group, and prints a digest of every output that it saw, for a
second process to match.
"""

import collections
import dataclasses
import datetime
import decimal
import enum
import hashlib
import io
import json
import os
import sys
import time
from pathlib import Path

from scathe_worker.protocol import answer

NAN = float("nan")


def ask(function, path="sample"):
    stream = Path("output").absolute()
    stream.touch()
    reply = answer(
        function, "module.function", "path", {"dir": os.getcwd(), "path": path, "stream": str(stream)}
    )
    return reply, stream.read_bytes()[: reply.pop("streamed")] if reply["ok"] else None


def output_of(function, path="sample"):
    reply, output = ask(function, path)
    assert reply == {"ok": True}, reply
    print(hashlib.sha256(output).hexdigest())
    return output


def output(value):
    return output_of(lambda path: value)


def differ(*values):
    seen = {}
    for position, value in enumerate(values):
        text = output(value)
        assert text not in seen, f"values {seen[text]} and {position} both give {text[:500]}"
        seen[text] = position


def same(first, second):
    assert output(first) == output(second), (output(first), output(second))


def unreadable(value, *words):
    reply, written = ask(lambda path: value)
    assert reply["ok"] and (not written or written.endswith(b": not read in full\n")), (reply, written)
    for word in (*words, "def read(path): "):
        assert word in reply["unreadable"], reply
    assert "--ignore" not in reply["unreadable"]


def is_closed_soon(name):
    """Arrow closes a file on a thread of its own, a moment after the read."""
    for _ in range(500):
        if os.path.abspath(name) not in [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]:
            return True
        time.sleep(0.01)
    return False


def sees(write, *readers, name="sample"):
    """`write(path, n)` makes a file that holds `n`. Each reader must see it change, and change back."""
    for position, read in enumerate(readers):
        outputs = []
        for number in (7, 6, 7):
            write(name, number)
            outputs.append(output_of(read, name))
            assert is_closed_soon(name), f"reader {position} left the file open"
        assert outputs[0] != outputs[1], f"reader {position} is blind: {outputs[0][:500]}"
        assert outputs[0] == outputs[2], f"reader {position} is unsteady"


class Box:
    def __init__(self, **fields):
        vars(self).update(fields)

    def __repr__(self):
        return "Box(...)"


def plain():
    assert output(b"\0a") == b"\0a"
    assert output("é") == "é".encode()
    assert output(False) == b"false\n"
    value = {"a": [1, 2.5, None, (True, "é")], "b": b"\xff", "c": {10, 9}, "d": collections.Counter("x")}
    expected = '{"a": [1, 2.5, null, [true, "é"]], "b": {"hex": "ff"}, "c": [10, 9], "d": {"x": 1}}\n'
    assert output(value) == expected.encode()
    assert output(iter("ab")) == b'["a", "b"]\n'
    assert ask(lambda path: None) == ({"ok": True, "none": True}, b"")

    differ([1], [1.0], [True], ["1"], [NAN], [None], [0.0], [-0.0], [0.1 + 0.2], [0.3], [1j], [10**5000])
    differ({1: 0}, {"1": 0}, {"py:1": 0}, {(1,): 0}, {b"1": 0}, {None: 0}, {"null": 0})
    differ({NAN: 1, float("nan"): 2}, {NAN: 3, float("nan"): 2}, [b"\xff"], [{"hex": "ff"}])
    differ([decimal.Decimal("1.0")], [decimal.Decimal("1.00")], ["1.0"], [{"py:decimal.Decimal": "1.0"}])
    noon = datetime.datetime(2020, 1, 1, 12)
    differ(noon, noon.replace(tzinfo=datetime.timezone.utc), noon.replace(fold=1), noon.date(), noon.time())
    differ({frozenset("abcdef"), *"ghijkl"}, {Box(n=n) for n in range(9)}, collections.deque([1]))
    same(Path("sample").resolve(), Path("{dir}/sample"))
    deep = [[7], [6]]
    for _ in range(900):
        deep = [[deep[0]], [deep[1]]]
    differ(*deep)
    written = io.BytesIO()
    written.write(b"data")
    assert output(written) == b"data"


def objects():
    @dataclasses.dataclass
    class Record:
        n: int = dataclasses.field(repr=False)

    class Slots:
        __slots__ = ("__n", "unset")

        def __init__(self, n):
            self.__n = n

    class MoreSlots(Slots):
        pass

    class Iterable(Box):
        def __iter__(self):
            return iter([1])

    class Cursor(Iterable):
        def __next__(self):
            raise StopIteration

        def __iter__(self):
            return self

    class Model:
        def __init__(self, n):
            Model.weight = n

        def state_dict(self):
            return {"weight": Model.weight}

    def noted(base, n, *arguments):
        value = type("Noted", (base,), {})(*arguments)
        value.note = n
        return value

    def ring(n):
        first = Box(n=0)
        first.next = Box(n=n, next=first, peers={first, Box(back=first)})
        return first

    Point = collections.namedtuple("Point", "n")
    makers = [Record, Slots, MoreSlots, Point, ring, lambda n: Box(n=n), lambda n: Iterable(n=n)]
    makers += [lambda n: Cursor(n=n), enum.Enum("E", {"A": 7, "B": 6}), enum.IntEnum("I", {"A": 7, "B": 6})]
    makers += [ValueError, lambda n: collections.UserDict(a=n), lambda n: noted(datetime.date, n, 2020, 1, 1)]
    for base in (bytes, dict, float, int, list, set, str, tuple, collections.OrderedDict, decimal.Decimal):
        makers.append(lambda n, base=base: [noted(base, n), base.__name__])
    differ(*(make(n) for make in makers for n in (7, 6)), noted(str, 7), noted(str, 6))
    assert output(Model(7)) != output(Model(6))
    shared = [1]
    same([shared, shared], [[1], [1]])

    def reused(first):
        row = [first]
        yield row
        row[0] = 0
        yield row

    differ(reused(7), reused(6))


def failures():
    import sqlite3
    import tarfile
    import wave
    import zipfile

    def late(path):
        yield 1
        raise ValueError("cut")

    for function in (late, lambda path: {"rows": late(path)}):
        assert ask(function) == ({"ok": False, "error": "ValueError: cut"}, None)

    class Unprintable(decimal.Decimal):
        def __str__(self):
            raise KeyError("ours")

    unreadable([Unprintable()], "result[0]", "scathe failed to read", "KeyError")
    unreadable(
        {"a": [Box(sum=hashlib.md5())]}, 'result["a"][0].sum is a _hashlib.HASH', "module.function(path)."
    )
    unreadable(lambda: 1, "builtins.function")
    unreadable(sqlite3.connect(":memory:"), "sqlite3.Connection", "iterdump")
    unreadable(zipfile.ZipFile("a.zip", "w"), "zipfile.ZipFile", "result.fp")
    tarfile.open("a.tar", "w").close()
    unreadable(tarfile.open("a.tar"), "tarfile.TarFile")
    with wave.open("a.wav", "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
    unreadable(wave.open("a.wav"), "wave.Wave_read")
    unreadable(Box(file=open("a.wav", "rb")), "result.file", "still open")

    reply = answer(
        lambda path: b"data", "f", "path", {"dir": os.getcwd(), "path": "sample", "stream": "/dev/full"}
    )
    assert reply["unwritten"] and not reply["ok"] and "No space" in reply["error"], reply


def answers():
    """What a validator returns is one line of plain JSON, whatever else is printed."""
    import numpy
    import pydantic

    def stated(value):
        lines = ask(lambda path: value)[1].decode().splitlines()
        assert all(line.startswith(("with types: ", "- ")) for line in lines[1:]), lines
        return json.loads(lines[0])

    class Verdict(pydantic.BaseModel):
        accepted: bool

    Status = enum.Enum("Status", {"NO": "rejected"}, type=str)
    Violation = dataclasses.make_dataclass("Violation", ["rule", "scope"])
    assert stated(Verdict(accepted=False)) == {"accepted": False}
    noted = dataclasses.make_dataclass("Noted", ["accepted"])(False)
    noted.took = 1
    assert stated(noted) == {"accepted": False}
    assert stated(Box(status=Status.NO)) == {"status": "rejected"}
    assert stated({"accepted": numpy.False_}) == {"accepted": False}
    assert stated([Violation("r", collections.deque(["a", 0]))]) == [{"rule": "r", "scope": ["a", 0]}]
    assert stated({"violations": {"r/c/s"}, "sum": hashlib.md5()}) == {"violations": ["r/c/s"], "sum": None}


def documents():
    import email
    import email.policy
    import sqlite3
    from xml.dom import minidom
    from xml.etree import ElementTree

    import openpyxl
    import pydantic

    def text(template):
        return lambda path, n: Path(path).write_text(template.format(n))

    for template in ("<a><b>{}</b></a>", "<a><b c='{}'/></a>", "<a><b/>{}</a>"):
        sees(text(template), ElementTree.parse, minidom.parse)
    for policy in (email.policy.compat32, email.policy.default):
        sees(
            text("To: a\n\n{}"),
            lambda path, p=policy: email.message_from_bytes(Path(path).read_bytes(), policy=p),
        )
    cursor = sqlite3.connect(":memory:").execute
    differ(*(cursor(f"SELECT {column}") for column in ("7 a", "6 a", "'7' a", "7 b")))

    class Login(pydantic.BaseModel, extra="allow"):
        secret: pydantic.SecretStr = pydantic.Field(exclude=True)

    differ(Login(secret="7"), Login(secret="6"), Login(secret="7", more=1))

    def workbook(n):
        book = openpyxl.Workbook()
        book.active["B2"] = n
        book.save("a.xlsx")
        book = openpyxl.load_workbook("a.xlsx")
        book.properties.created = book.properties.modified = datetime.datetime(2020, 1, 1)
        return book

    differ(workbook(7), workbook(6))


def arrays():
    import numpy
    import scipy.sparse

    assert output(numpy.array([[1, 2]], "u1")) == b"array uint8 (1, 2)\n\1\2"
    sees(lambda path, n: numpy.save(path, [0, n]), numpy.load, name="a.npy")
    sees(lambda path, n: numpy.savez(path, a=[0], b=[0, n]), numpy.load, name="a.npz")
    masked = numpy.ma.array
    differ(
        masked([1, 0], mask=[0, 1]),
        masked([1, 0], mask=[0, 0]),
        masked([1, 0], mask=[1, 0]),
        numpy.array([1, 0]),
    )
    same(masked([1, 5], mask=[0, 1]), masked([1, 6], mask=[0, 1]))
    for dtype in ("u1", "f2", "g", "G", "c8", "M8[ns]", "M8[Y]", "m8[s]", "U1", "S1", "O", "i2,f4"):
        values = [numpy.array([[0, n]]).astype(dtype) for n in (7, 6)]
        differ(*values, *([value] for value in values), values[0].T, [values[0][0, 1]], [values[1][0, 1]])
    for length in (2_000, 100_000):
        differ(*({"a": numpy.arange(length) == at} for at in (1_000, 1_001)))
    padded = numpy.dtype([("a", "u1"), ("b", "g", (2,))], align=True)
    noisy = [numpy.full(padded.itemsize, noise, "u1").view(padded) for noise in (0, 255)]
    for array in noisy:
        array["a"] = 1
        array["b"] = 2
    same(*noisy)
    differ(*([numpy.array([point], "u4").view("U1")] for point in (0x110000, 0x110001)))
    for form in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil"):
        matrices = [
            scipy.sparse.csr_array([row]).asformat(form) for row in ([0, 7], [0, 6], [7, 0], [0, 7, 0])
        ]
        differ(*matrices, scipy.sparse.csr_matrix([[1]]).asformat(form))


def images():
    import PIL.Image
    import PIL.ImageSequence

    def inside_with(path):
        with PIL.Image.open(path) as image:
            image.load()
        return image

    assert output(PIL.Image.new("L", (2, 1), 65)) == b"image L (2, 1) None\nAA"
    for name in ("a.gif", "a.tiff", "a.png"):

        def write(path, n):
            first, *rest = (PIL.Image.new("L", (4, 4), shade) for shade in (100, 200, n))
            first.save(path, save_all=True, append_images=rest)

        nested = [
            lambda path: [PIL.Image.open(path)],
            lambda path: PIL.ImageSequence.Iterator(PIL.Image.open(path)),
        ]
        sees(write, PIL.Image.open, *nested, name=name)
        sees(lambda path, n: PIL.Image.new("L", (4, 4), n).save(path), PIL.Image.open, inside_with, name=name)


def arrow():
    import pyarrow as pa
    import pyarrow.dataset
    import pyarrow.parquet as pq

    def table(values, kind=None):
        return pa.table({"a": pa.array(values, kind)})

    assert output(table([1, None])) == b'a: int64\n"a"\n1\n\n'
    readers = [pq.read_table, pq.ParquetFile, pq.ParquetDataset, pyarrow.dataset.dataset]
    readers += [
        lambda path: pyarrow.dataset.dataset(path).scanner(),
        lambda path: pq.read_table(path).to_reader(),
    ]
    sees(lambda path, n: pq.write_table(table([0, n]), path), *readers)
    sees(lambda path, n: pq.write_table(table([[0, n]]), path), *readers)

    def write_ipc(path, n):
        with pa.ipc.new_file(path, table([n]).schema) as writer:
            writer.write(table([n]))

    sees(write_ipc, pa.ipc.open_file)
    differ(table([NAN]), table([None], pa.float64()), table([""]), table([None], pa.string()))
    # Times that Python cannot hold, and text that is not UTF-8.
    leaves = [pa.array([2**62 + n for n in (7, 6)], pa.timestamp(unit, "UTC")) for unit in ("s", "ns")]
    leaves += [pa.array([7, 6], kind) for kind in (pa.date64(), pa.time64("ns"), pa.duration("ns"))]
    leaves += [pa.array([b"\xff", b"\xfe"]).view(pa.string()), pa.array([b"\xff", b"\xfe"])]
    leaves += [
        pa.array([7, 6], pa.decimal128(5, 2)),
        pa.array([NAN, None]),
        pa.array("ab").dictionary_encode(),
    ]
    leaves += [pa.array([(1, 1, 7), (1, 1, 6)], pa.month_day_nano_interval())]
    for leaf in leaves:
        columns = [leaf, pa.ListArray.from_arrays([0, 1, 2], leaf), pa.StructArray.from_arrays([leaf], ["x"])]
        columns += [
            pa.FixedSizeListArray.from_arrays(leaf, 1),
            pa.MapArray.from_arrays([0, 1, 2], [1, 1], leaf),
        ]
        columns += [pa.ListViewArray.from_arrays([0, 1], [1, 1], leaf)]
        columns += [pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [leaf])]
        for column in columns:
            differ(table(column[:1]), table(column[1:]), column[:1], column[1:])
            same(table(column), pa.concat_tables([table(column[:1]), table(column[1:])]))
    hidden = [pa.StructArray.from_arrays([pa.array([n])], ["x"], mask=pa.array([True])) for n in (7, 6)]
    same(*map(table, hidden))
    differ(*(table([[1]]).rename_columns(["x" * 200 + end]) for end in "ab"))
    differ(*(table(pa.DictionaryArray.from_arrays([index], ["a"], safe=False)) for index in (7, 6)))


def frames():
    import numpy
    import pandas as pd
    import pyarrow as pa

    def write(path, n):
        pd.DataFrame({"a": [numpy.where(numpy.arange(5_000) == 2_500, n, 0)]}).to_parquet(path)

    sees(write, pd.read_parquet, lambda path: pd.read_parquet(path, dtype_backend="pyarrow"))
    moments = pd.to_datetime([7, 6], unit="ns")
    columns = [
        moments,
        moments.tz_localize("UTC"),
        moments.tz_localize("Europe/London"),
        moments - moments[0],
    ]
    columns += [
        pd.Index(values, dtype=object) for values in ([NAN, None], [1, "1"], list(moments), [pd.NA, pd.NaT])
    ]
    columns += [pd.array([7, None], dtype) for dtype in ("Int8", "Float32", "string", "int8[pyarrow]")]
    categories = [{}, {"categories": ["a", "b"]}, {"ordered": True}]
    columns += [pd.Categorical(["a", None], **options) for options in categories]
    columns += [pd.period_range("2020", periods=2), pd.interval_range(0, 2), pd.arrays.SparseArray([7, 0])]
    columns += [
        [0.3, 0.1 + 0.2],
        pd.arrays.ArrowExtensionArray(pa.array([b"\xff", b"\xfe"]).view(pa.string())),
    ]
    differ(
        *(
            pd.DataFrame({"a": column}).iloc[[row]].reset_index(drop=True)
            for column in columns
            for row in (0, 1)
        )
    )
    noted = pd.DataFrame({"a": [1]})
    noted.attrs["unit"] = "m"
    indexes = [None, [1], ["0"], pd.Index([0], name="n"), pd.MultiIndex.from_tuples([(0, 7)])]
    differ(noted, *(pd.DataFrame({"a": [1]}, index) for index in indexes), pd.DataFrame({"b": [1]}))
    differ(
        pd.Series([1], name="a"), pd.Series([1]), pd.DataFrame([[1, 7]], columns=["a", "a"]), pd.Index([1])
    )


def queries():
    import duckdb
    import polars as pl

    def write_parquet(path, n):
        pl.DataFrame({"a": [0, n]}).write_parquet(path)

    def write_database(path, n):
        Path(path).unlink(missing_ok=True)
        with duckdb.connect(path) as database:
            database.execute(f'CREATE TABLE "a b" AS SELECT {n}')

    sees(write_parquet, pl.read_parquet, pl.scan_parquet, duckdb.read_parquet)
    sees(write_parquet, lambda path: duckdb.execute("SELECT * FROM read_parquet(?)", [path]))
    sees(
        write_database,
        duckdb.connect,
        lambda path: duckdb.connect(path).execute("SET threads=1"),
        name="a.db",
    )
    unreadable(duckdb.execute("SELECT '2020-01-01'::TIMESTAMP_NS"), "`sql`")
    for dtype in (pl.Datetime("ns", "UTC"), pl.Duration("ns"), pl.Time, pl.Date, pl.Decimal(9, 2), pl.String):
        series = [pl.Series("a", [n]).cast(dtype) for n in (7, 6)]
        differ(*series, *(one.implode() for one in series), *(one.to_frame().to_struct() for one in series))
    differ(
        pl.Series([NAN]),
        pl.Series([None], dtype=pl.Float64),
        *(pl.Series([w], dtype=pl.Categorical) for w in "ab"),
    )
    cells = [f"'2020-01-01 00:00:00.00000000{n}'::TIMESTAMP_NS" for n in (7, 6)]
    cells += ["'nan'::DOUBLE", "NULL::DOUBLE", "['a, b']", "['a', 'b']", "['NULL']", "[NULL::TEXT]"]
    cells += ["'infinity'::DATE", "'9999-12-31'::DATE", "0.3::DOUBLE", "0.1::DOUBLE + 0.2", "'\\xFF'::BLOB"]
    differ(*(duckdb.sql(f"SELECT {cell} AS a") for cell in cells))
    assert "pyarrow" not in sys.modules and "pandas" not in sys.modules


def stores():
    import h5py
    import xarray
    import zarr

    def hdf5(data=0, attribute=0):
        def write(path, n):
            with h5py.File(path, "w") as file:
                rows = file.create_dataset("group/rows", data=[0, n * data])
                rows.attrs["unit"] = n * attribute
                file["group"].attrs["first"] = rows.ref
                file["words"] = ["a", "b"]
                file["empty"] = h5py.Empty("f4")
                file["group/circle"] = file["group"]
                file["nowhere"] = h5py.SoftLink("/absent")

        return write

    for write in (hdf5(data=1), hdf5(attribute=1)):
        sees(
            write,
            h5py.File,
            lambda path: h5py.File(path)["group"],
            lambda path: h5py.File(path)["group/rows"],
        )

    def write_zarr(data, attribute):
        def write(path, n):
            root = zarr.open_group(path, mode="w")
            for name in "abc":
                root.create_array(f"group/{name}", shape=2, dtype="i4", attributes={"n": n * attribute})[
                    1
                ] = n * data

        return write

    for write in (write_zarr(1, 0), write_zarr(0, 1)):
        sees(write, zarr.open, lambda path: zarr.open(path)["group/c"], name="a.zarr")

    def netcdf(data=0, coordinate=0, attribute=0):
        def write(path, n):
            variable = ("x", [0, n * data], {"n": n * attribute})
            xarray.Dataset({"a": variable}, {"x": [-1, n * coordinate]}).to_netcdf(path, engine="scipy")

        return write

    for write in (netcdf(data=1), netcdf(coordinate=1), netcdf(attribute=1)):
        sees(write, xarray.open_dataset, xarray.open_dataarray, name="a.nc")
    differ(*(xarray.DataTree.from_dict({"b": xarray.Dataset({"a": n})}) for n in (7, 6)))


def tensors():
    import torch

    def write(path, n):
        torch.manual_seed(0)
        layer = torch.nn.Linear(100, 100)
        layer.weight.data[50, 50] = n
        torch.save(layer, path)

    sees(write, lambda path: torch.load(path, weights_only=False))
    for dtype in (torch.bfloat16, torch.float16, torch.int8, torch.complex64):
        for length in (2_000, 100_000):
            differ(*((torch.arange(length) == at).to(dtype) for at in (1_000, 1_001)))
    dense = [torch.tensor([[0.0, n]]) for n in (7, 6)]
    differ(
        *dense,
        dense[0].double(),
        *(one.to_sparse() for one in dense),
        *(one.to_sparse_csr() for one in dense),
    )
    differ(torch.nn.MaxPool1d(2), torch.nn.MaxPool1d(3), torch.nn.ReLU(), torch.nn.Tanh())
    same(torch.ones(2, 3).T, torch.ones(3, 2))
    differ(*(torch.optim.SGD([torch.ones(1)], lr=rate) for rate in (7, 6)))
    assert output(torch.zeros(2).bool().all()) == b"false\n"
    unreadable(torch.ones(1, device="meta"), "torch.Tensor")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
