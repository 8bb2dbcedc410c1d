"""Readers for PyTorch's tensors and modules. They need no NumPy, which has no bfloat16."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from .errors import Opaque, reading
from .tree import MOST_CELLS_AS_TEXT, Tagged, type_name
from .walk import Walk

torch: Any = sys.modules["torch"]


def content(walk: Walk, tensor: Any) -> Any:
    if tensor.is_meta:
        raise Opaque("is on the meta device, and has no values")
    if tensor.is_quantized:
        return [content(walk, tensor.int_repr()), content(walk, tensor.dequantize())]
    # The parts of a sparse tensor are read as they are, since damaged indices cannot be followed.
    if tensor.layout == torch.sparse_coo:
        return walk.items([tensor._indices(), tensor._values()])
    if str(tensor.layout) in ("torch.sparse_csr", "torch.sparse_bsr"):
        return walk.items([tensor.crow_indices(), tensor.col_indices(), tensor.values()])
    if str(tensor.layout) in ("torch.sparse_csc", "torch.sparse_bsc"):
        return walk.items([tensor.ccol_indices(), tensor.row_indices(), tensor.values()])
    tensor = tensor.cpu().resolve_conj().resolve_neg().contiguous()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor)
    if tensor.numel() <= MOST_CELLS_AS_TEXT:
        return tensor.tolist()
    if not tensor.data_ptr():
        raise Opaque("keeps its values in other tensors")
    return bytes((ctypes.c_char * (tensor.numel() * tensor.element_size())).from_address(tensor.data_ptr()))


def read_tensor(walk: Walk, tensor: Any) -> Any:
    values = content(walk, tensor.detach())
    if isinstance(values, bool):  # A validator may reject by returning `checks.all()`.
        return walk.with_attributes(tensor, values)
    tree = Tagged("torch.Tensor", values, dtype=str(tensor.dtype), shape=list(tensor.shape))
    return walk.with_attributes(tensor, tree)


def is_setting(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(is_setting, value))
    return value is None or isinstance(value, (int, float, str, torch.Tensor))


def read_module(walk: Walk, module: Any) -> Any:
    with reading():
        state = dict(module.state_dict())
        state.update(module.named_buffers())
    # A pickled module also brings its layers' classes and their settings, such as a stride.
    layers = {}
    for path, layer in module.named_modules():
        settings = {name: item for name, item in vars(layer).items() if name[0] != "_" and is_setting(item)}
        layers[path] = Tagged(type_name(type(layer)), walk.fields(settings))
    return Tagged("torch.nn.Module", walk.read(state, ".state_dict()"), layers=layers)


READERS: dict[str, Callable[[Walk, Any], Any]] = {
    "torch.Module": read_module,
    "torch.Size": lambda walk, value: list(value),
    "torch.Tensor": read_tensor,
    "torch.device": lambda walk, value: Tagged("torch.device", str(value)),
    "torch.dtype": lambda walk, value: Tagged("torch.dtype", str(value)),
}
