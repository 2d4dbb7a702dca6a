"""Structs: records with fixed-width fields that the host fills and every core gets a copy of."""

from typing import Any, ClassVar, Self

from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.scalar.values import convert, number
from ascendkit.machine.core import RUNNING_CORE

_PAGE, _DECIDED_BY = "kernel/struct", "pyasc/python/asc/language/core/struct.py"


@Api("Field", _PAGE, decided_by=_DECIDED_BY)
class Field:
    """A scalar member of a Struct. `name` is its name in the generated C++."""

    def __init__(
        self,
        dtype: DataType,
        default: float | None = None,
        name: str | None = None,
        enum: str | None = None,
    ) -> None:
        self.dtype = dtype
        self.default = default
        self.name = name
        self.enum = enum


@Api("StructField", _PAGE, decided_by=_DECIDED_BY)
class StructField:
    """A member of a Struct that is itself a Struct."""

    def __init__(
        self, struct_cls: type["Struct"], default: "Struct | None" = None, name: str | None = None
    ) -> None:
        self.struct_cls = struct_cls
        self.default = struct_cls() if default is None else default
        self.name = name


@Api("Struct", _PAGE, decided_by=_DECIDED_BY)
class Struct:
    """Base class of tiling data. Members are plain numbers on the host, scalars in a kernel."""

    struct_fields: ClassVar[dict[str, Field | StructField]] = {}

    def __init_subclass__(cls, pack: int = 8) -> None:
        own = {k: v for k, v in vars(cls).items() if isinstance(v, Field | StructField)}
        cls.struct_fields = {**cls.struct_fields, **own}

    def __init__(self, **fields: Any) -> None:
        for name, field in self.struct_fields.items():
            if name not in fields and field.default is None:
                raise TypeError(f"{type(self).__name__} needs a value for {name!r}")
            fields.setdefault(name, field.default)
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        field = self.struct_fields.get(name)
        if field is None:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        if isinstance(field, StructField):
            if not isinstance(value, field.struct_cls):
                raise TypeError(f"field {name!r} takes a {field.struct_cls.__name__}")
            value = value.__copy__()
        elif RUNNING_CORE.get() is None:
            value = convert(value, field.dtype)
        else:
            value = number(value, field.dtype)
        vars(self)[name] = value

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(copy, name, value)
        return copy

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={vars(self)[name]}" for name in self.struct_fields)
        return f"{type(self).__name__}({members})"
