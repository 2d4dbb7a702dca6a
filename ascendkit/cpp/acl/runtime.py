"""The state of one program's ACL runtime."""

from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING

from ascendkit.cpp.acl.codes import Error, RefusedError
from ascendkit.cpp.acl.heap import Heap
from ascendkit.cpp.acl.streams import Handle, Streams
from ascendkit.isa.signatures import Out

if TYPE_CHECKING:
    from ascendkit.cpp.session import Session

RUNTIME: ContextVar["Runtime"] = ContextVar("acl_runtime")


class Runtime:
    def __init__(self, session: "Session") -> None:
        self._handles = count(0x1000, 0x10)
        self.streams = Streams(self._handles)
        self.heap = Heap(session, self.streams)
        self._initialised = False
        self._contexts: set[Handle] = set()
        self.context: Handle = None
        self.last_error, self.last_message = Error.ACL_SUCCESS, ""

    def initialise(self) -> None:
        if self._initialised:
            raise RefusedError(Error.ACL_ERROR_REPEAT_INITIALIZE, "aclInit has been called")
        self._initialised = True

    def finalise(self) -> None:
        self._initialised = False

    def set_device(self, number: int) -> None:
        if number:
            raise RefusedError(Error.ACL_ERROR_RT_INVALID_DEVICEID, "the model has only device 0")
        if self.context is None:
            self.context = next(self._handles)
            self._contexts.add(self.context)

    def reset_device(self, number: int) -> None:
        self.set_device(number)
        self.context = None

    def with_device(self) -> "Runtime":
        if self.context is None:
            raise RefusedError(Error.ACL_ERROR_RT_CONTEXT_NULL, "call aclrtSetDevice first")
        return self

    def create_context(self, context: Out[Handle], device: int) -> None:
        self.reset_device(device)
        self.set_device(device)
        context.value = self.context

    def use_context(self, context: Handle) -> None:
        self._check(context)
        self.context = context

    def destroy_context(self, context: Handle) -> None:
        self._check(context)
        self._contexts.remove(context)

    def _check(self, context: Handle) -> None:
        if context not in self._contexts:
            raise RefusedError(Error.ACL_ERROR_RT_CONTEXT_NULL, "there is no such context")

    def take_error(self) -> Error:
        error, self.last_error = self.last_error, Error.ACL_SUCCESS
        return error
