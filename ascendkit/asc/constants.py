"""Compile-time constants, which pyasc keeps apart from run-time scalars."""

from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    ConstExpr = Annotated[T, "constant"]
else:

    class ConstExpr(Generic[T]):
        """Marks a parameter as a compile-time constant, which stays a plain Python value."""

        def __new__(cls, value: T) -> T:
            return value

        @staticmethod
        def unwrap(value: T) -> T:
            return value
