"""Readers for named arrays with attributes: h5py, zarr and xarray. All three read only when asked."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .errors import Opaque, reading
from .tree import Tagged
from .walk import Walk


def read_hdf5(walk: Walk, node: Any) -> Any:
    with reading():
        walk.hdf5_file = node.file
    walk.closers.append(walk.hdf5_file.close)
    return read_hdf5_node(walk, node, {})


def read_hdf5_node(walk: Walk, node: Any, seen: dict[Any, int]) -> Any:
    h5py: Any = sys.modules["h5py"]
    with reading():
        # Links may lead to one node twice, or in a circle.
        if node.id in seen:
            return Tagged("h5py.same", seen[node.id])
        seen[node.id] = len(seen)
    attrs = read_hdf5_attributes(walk, node.attrs)
    if isinstance(node, h5py.Group):
        with reading():
            names = list(node)
        members = {walk.key(name): read_hdf5_member(walk, node, name, seen) for name in names}
        return Tagged("h5py.Group", members, attrs=attrs)
    with reading():
        data = node[()] if isinstance(node, h5py.Dataset) else node.dtype
        labels = h5py.check_enum_dtype(node.dtype)
    return Tagged(f"h5py.{type(node).__name__}", walk.read(data), attrs=attrs, enum=walk.read(labels))


def read_hdf5_member(walk: Walk, group: Any, name: Any, seen: dict[Any, int]) -> Any:
    with reading():
        link = group.get(name, getlink=True)
        is_symbolic = hasattr(link, "path")
        # A sound file may have a symbolic link that leads nowhere.
        node = group.get(name) if is_symbolic else group[name]
    walk.steps.append(f'["{walk.key(name)}"]')
    try:
        tree = None if node is None else read_hdf5_node(walk, node, seen)
    finally:
        walk.steps.pop()
    if not is_symbolic:
        return tree
    return Tagged("h5py.link", tree, to=walk.items([getattr(link, "filename", None), link.path]))


def read_hdf5_attributes(walk: Walk, attrs: Any) -> Any:
    with reading():
        # Not `items()`, which gives None for an attribute that cannot be opened.
        pairs = [(name, attrs[name]) for name in attrs]
    return walk.pairs(pairs, '.attrs["{}"]')


def read_hdf5_reference(walk: Walk, reference: Any) -> Any:
    if walk.hdf5_file is None or type(reference).__name__ != "Reference":
        raise Opaque("points to data that is not in the result")
    with reading():
        name = walk.hdf5_file[reference].name if reference else None
    return Tagged("h5py.Reference", walk.read(name))


def read_zarr(walk: Walk, node: Any) -> Any:
    if hasattr(node.store, "close"):
        walk.closers.append(node.store.close)
    is_array = hasattr(type(node), "dtype")
    with reading():
        attrs = dict(node.attrs)
        dimensions = getattr(getattr(node, "metadata", None), "dimension_names", None)
        # A group lists its members in the order in which the store answers.
        content = node[...] if is_array else {name: node[name] for name in sorted(node.keys())}
    name = "zarr.Array" if is_array else "zarr.Group"
    return Tagged(name, walk.read(content), attrs=walk.read(attrs, ".attrs"), dims=walk.read(dimensions))


def read_variable(walk: Walk, variable: Any) -> Any:
    with reading():
        data = variable.compute().data
    attrs = walk.read(dict(variable.attrs), ".attrs")
    return Tagged("xarray.Variable", walk.read(data), dims=walk.items(variable.dims), attrs=attrs)


def by_name(walk: Walk, variables: Any) -> Any:
    names = sorted(variables, key=walk.key)
    return walk.pairs((name, getattr(variables[name], "variable", variables[name])) for name in names)


def read_data_array(walk: Walk, array: Any) -> Any:
    walk.closers.append(array.close)
    variable = read_variable(walk, array.variable)
    return Tagged(
        "xarray.DataArray", variable, name=walk.read(array.name), coords=by_name(walk, array.coords)
    )


def read_dataset(walk: Walk, dataset: Any) -> Any:
    walk.closers.append(dataset.close)
    return Tagged(
        "xarray.Dataset",
        by_name(walk, dataset.data_vars),
        coords=by_name(walk, dataset.coords),
        attrs=walk.read(dict(dataset.attrs), ".attrs"),
    )


def read_data_tree(walk: Walk, tree: Any) -> Any:
    walk.closers.append(tree.close)
    nodes = sorted(tree.subtree, key=lambda node: str(node.path))
    return Tagged("xarray.DataTree", walk.pairs((node.path, node.to_dataset()) for node in nodes))


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "cftime.datetime": lambda walk, value: Tagged("cftime", value.isoformat(), calendar=value.calendar),
    "h5py.AttributeManager": read_hdf5_attributes,
    "h5py.HLObject": read_hdf5,
    "h5py.Reference": read_hdf5_reference,
    "xarray.DataArray": read_data_array,
    "xarray.DataTree": read_data_tree,
    "xarray.Dataset": read_dataset,
    "xarray.Variable": read_variable,
    "zarr.Array": read_zarr,
    "zarr.Group": read_zarr,
}
