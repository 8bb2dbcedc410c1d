"""The samples of formats for arrays and tables, each from its own writer."""

import fastavro
import gguf
import h5py
import netCDF4
import numpy as np
import polars
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import safetensors.numpy

floats = np.random.default_rng(1).random((12, 10), dtype="f4")
integers = np.arange(1000, 1150)

with open("two.npy", "wb") as file:
    np.save(file, floats)
    np.save(file, integers)
np.save("records.npy", np.ones(9, dtype=[("shape", "f4", (2,)), ("name", "U3")]))

safetensors.numpy.save_file(
    {"floats": floats, "integers": integers}, "model.safetensors", {"note": '"data_offsets":[1,2]'}
)

model = gguf.GGUFWriter("model.gguf", "llama")
model.add_custom_alignment(64)
model.add_token_list(["a", "bc", "def"])
model.add_token_scores([0.5, 1.5, 2.5])
model.add_tensor("floats", floats)
q8 = gguf.GGMLQuantizationType.Q8_0
model.add_tensor("quantized", gguf.quantize(np.resize(floats, (3, 32)), q8), raw_dtype=q8)
model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()

table = pa.table(
    {
        "name": [f"name-{index % 7}" for index in range(60)],
        "list": [[index, None] if index % 5 else None for index in range(60)],
        "id": integers[:60],
    }
)
with_keys = table.add_column(0, "key", table["name"].dictionary_encode())
for name, new, content, codec in [
    ("batches.arrow", pa.ipc.new_file, with_keys, None),
    ("lz4.arrow", pa.ipc.new_file, table, "lz4"),
    ("batches.arrow-stream", pa.ipc.new_stream, table, None),
]:
    with new(name, content.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(content, max_chunksize=20)
polars.from_arrow(table).write_ipc("polars.arrow")

pq.write_table(table, "plain.parquet", compression="none", use_dictionary=False)
pq.write_table(table, "gzip.parquet", compression="gzip")

for codec in ("uncompressed", "zlib", "zstd"):
    with pa.orc.ORCWriter(f"{codec}.orc", compression=codec, stripe_size=1, batch_size=20) as writer:
        writer.write(table)

fields = [{"name": "name", "type": "string"}, {"name": "id", "type": "long"}]
for codec in ("null", "xz"):
    with open(f"{codec}.avro", "wb") as file:
        schema = {"type": "record", "name": "row", "fields": fields}
        fastavro.writer(
            file, schema, table.to_pylist(), codec, sync_interval=200, sync_marker=bytes(range(16))
        )

for name, form in [
    ("classic.netcdf", "NETCDF3_CLASSIC"),
    ("offsets.netcdf", "NETCDF3_64BIT_OFFSET"),
    ("wide.netcdf", "NETCDF3_64BIT_DATA"),
    ("netcdf.hdf5", "NETCDF4"),
]:
    with netCDF4.Dataset(name, "w", format=form) as file:
        file.title = "a sample"
        file.createDimension("time", None)
        file.createDimension("row", 12)
        file.createDimension("column", 10)
        file.createDimension("odd", 3)
        file.createVariable("floats", "f4", ("row", "column"))[:] = floats
        file.createVariable("series", "i2", ("time", "odd"))[:] = integers[:12].reshape(4, 3)
        if name != "offsets.netcdf":
            file.createVariable("time", "f8", ("time",))[:] = range(4)

for name, options in [("old", {"userblock_size": 512}), ("new", {"libver": "latest"})]:
    with h5py.File(f"{name}.hdf5", "w", **options) as file:
        file["floats"] = floats
        file.create_dataset("summed", data=integers, chunks=50, fletcher32=True)
        file.create_dataset("deflated", data=integers, chunks=75, compression="gzip", maxshape=(None,))

# Small enough for the tests that damage every field.
with h5py.File("dense.hdf5", "w", libver="latest") as file:
    file.create_dataset("free", data=floats, chunks=(6, 5), maxshape=(None, None))
    file.create_dataset("growing", data=integers, chunks=20, maxshape=(None,))
    for number in range(8):
        file[f"link {number}"] = file["free"]

# Enough of everything that each index and heap has several levels.
for version in ("earliest", "v110", "latest"):
    with h5py.File(f"deep-{version}.hdf5", "w", libver=(version, "latest")) as file:
        cells = np.arange(3000, dtype="i2").reshape(60, 50)
        file.create_dataset("single", data=cells, chunks=cells.shape, compression="gzip")
        for name, most in [("fixed", None), ("growing", (None, 50)), ("free", (None, None))]:
            file.create_dataset(name, data=cells, chunks=(1, 2), maxshape=most)
            file.create_dataset(f"{name}-summed", data=cells, chunks=(2, 2), maxshape=most, fletcher32=True)
        sparse = file.create_dataset("sparse", (400_000,), "i1", chunks=1, maxshape=(None,))
        sparse[[5, 140_000, 399_999]] = 7
        for number in range(300):
            file[f"group/{'long name ' * 20}{number}"] = [number]
        file.attrs.update({f"attribute {number}": "text" for number in range(20)})
