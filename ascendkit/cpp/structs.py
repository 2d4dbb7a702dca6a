"""The layout of a C++ struct as a NumPy type, from the compiler's debugging information."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ascendkit.cpp.building import Recipe, Unit
from ascendkit.cpp.debug_info import Module
from ascendkit.isa.dtypes import bfloat16

_PROBE = "ascendkit_probe"
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_KINDS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u", 16: "u"}
"""NumPy's letter for each of DWARF's encodings."""

Layout = str | list[Any] | dict[str, Any]
"""What `numpy.dtype` takes, with lists for its tuples."""


def struct_dtype(recipe: Recipe, architecture: str, name: str) -> np.dtype[np.void]:
    unit = Unit(recipe, recipe.sources[0], architecture, "AIV")
    probe = f"\nunion {_PROBE} {{ {name} value; {_PROBE}() {{}} ~{_PROBE}() {{}} }} {_PROBE}_;\n"
    layout = Module(unit.compiled(probe, describe_types=True), ()).read("layout", _probed)
    if not isinstance(layout, dict):
        raise TypeError(f"{name} is not a struct")
    return _dtype(layout)


def _dtype(layout: Layout) -> np.dtype[Any]:
    if isinstance(layout, str):
        return bfloat16.numpy if layout == "bfloat16_t" else np.dtype(layout)
    if isinstance(layout, list):
        return np.dtype((_dtype(layout[0]), tuple(layout[1])))
    fields: Any = {**layout, "formats": list(map(_dtype, layout["formats"]))}
    struct: np.dtype[Any] = np.dtype(fields)
    return struct


def _probed(elf: Any) -> Layout:
    (unit,) = elf.get_dwarf_info().iter_CUs()
    entries = unit.get_top_DIE().iter_children()
    probe = next(entry for entry in entries if _name(entry) == _PROBE)
    ((_, layout, _),) = _fields(probe, 0)
    return layout


def _name(entry: Any) -> str:
    name = entry.attributes.get("DW_AT_name")
    return name.value.decode() if name else ""


def _value(entry: Any, attribute: str, default: int = 0) -> int:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return int(found.value) if found else default


def _type(entry: Any) -> Any:
    return entry.get_DIE_from_attribute("DW_AT_type")


def _layout(entry: Any) -> Layout:
    size = _value(entry, "byte_size")
    if _name(entry) == "bfloat16_t":
        return "bfloat16_t"
    if entry.tag in _RECORDS:
        fields = list(_fields(entry, 0))
        names, formats, offsets = ([field[part] for field in fields] for part in range(3))
        return {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    if entry.tag == "DW_TAG_array_type":
        axes = entry.iter_children()
        shape = [_value(axis, "count", _value(axis, "upper_bound", -1) + 1) for axis in axes]
        return [_layout(_type(entry)), shape]
    if entry.tag == "DW_TAG_base_type":
        return f"{_KINDS[_value(entry, 'encoding')]}{size}"
    return "u8" if entry.tag == "DW_TAG_pointer_type" else _layout(_type(entry))


def _fields(record: Any, start: int) -> Iterator[tuple[str, Layout, int]]:
    """With those of its bases and its nameless unions."""
    for member in record.iter_children():
        if member.tag not in ("DW_TAG_member", "DW_TAG_inheritance") or _value(member, "external"):
            continue
        if _value(member, "bit_size"):
            raise TypeError(f"{_name(member)} is a bit-field, which NumPy cannot describe")
        offset = start + _value(member, "data_member_location")
        if _name(member):
            yield _name(member), _layout(_type(member)), offset
        else:
            inner = _type(member)
            while inner.tag not in _RECORDS:
                inner = _type(inner)
            yield from _fields(inner, offset)
