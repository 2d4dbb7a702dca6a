"""What `tensors.h` asks of the model. A C++ tensor is a value, so each change makes a new one."""

from dataclasses import dataclass
from typing import Any

from ascendkit.cpp.contexts import running_context
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import CacheMode, CacheRwMode, DataFormat, Hardware, TPosition
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.isa.memory.placed_tensors import LocalMemAllocator
from ascendkit.isa.memory.shapes import ShapeInfo, get_shape_size
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.signatures import cpp, cpp_struct, cpp_text

_TENSORS: dict[str, Any] = {"header": "tensors"}
_MEMORY_NAMES = {"BT": "BIAS", "FB": "FIXBUF"}


def _shape_info(
    shape_dim: int,
    original_shape_dim: int,
    shape: list[int],
    original_shape: list[int],
    data_format: DataFormat,
) -> ShapeInfo:
    return ShapeInfo(shape[:shape_dim], original_shape[:original_shape_dim], data_format)


@dataclass
class _ShapeFields:
    shape_dim: int
    original_shape_dim: int
    shape: tuple[int, ...]
    original_shape: tuple[int, ...]
    data_format: DataFormat


def _shape_of(tensor: LocalTensor | GlobalTensor) -> _ShapeFields:
    info = tensor.get_shape_info()
    dimensions = len(info.padded), len(info.original)
    return _ShapeFields(*dimensions, info.padded, info.original, info.data_format)


def _copy(tensor: Any) -> Any:
    copy = tensor[0]
    copy.set_shape_info(tensor.get_shape_info())
    return copy


def _with_shape(tensor: Any, shape_info: ShapeInfo) -> Any:
    copy = tensor[0]
    copy.set_shape_info(shape_info)
    return copy


def _with_length(tensor: LocalTensor, length: int) -> LocalTensor:
    copy: LocalTensor = _copy(tensor)
    copy.set_buffer_len(length)
    return copy


def _with_hint(tensor: GlobalTensor, mode: CacheMode, rw_mode: CacheRwMode) -> GlobalTensor:
    copy: GlobalTensor = _copy(tensor)
    copy.set_l2_cache_hint(mode, rw_mode)
    return copy


def _new_global(address: Any, dtype: DataType, size: int | None = None) -> GlobalTensor:
    if address is None:
        address = running_context().pointers.in_gm(0, dtype)
    if not isinstance(address, GlobalAddress):
        raise TypeError("SetGlobalBuffer takes a pointer to GM, not to on-core memory")
    tensor = GlobalTensor()
    tensor.set_global_buffer(address, size)
    return tensor


def _expose(tensor: LocalTensor | None) -> int:
    return 0 if tensor is None else running_context().address(tensor)


def _element(tensor: LocalTensor | GlobalTensor) -> int:
    return running_context().pointers.element(tensor)


def _memory_at(position: int) -> str:
    spaces = {int(each): space.name for each, space in SPACE_OF.items()}
    name = spaces.get(position, Hardware.MAX.name)
    return f"Hardware::{_MEMORY_NAMES.get(name, name)}"


cpp_struct(
    _shape_info,
    """struct ShapeInfo {
        uint8_t shapeDim, originalShapeDim;
        uint32_t shape[K_MAX_SHAPE_DIM], originalShape[K_MAX_SHAPE_DIM];
        DataFormat dataFormat;
        constexpr ShapeInfo() {}
        ShapeInfo(uint8_t dim, const uint32_t padded[], uint8_t originalDim,
                  const uint32_t original[], DataFormat format) {
            for (shapeDim = 0; shapeDim < dim; ++shapeDim) shape[shapeDim] = padded[shapeDim];
            for (int i = 0; i < originalDim; ++i) originalShape[i] = original[i];
            originalShapeDim = originalDim;
            dataFormat = format;
        }
        ShapeInfo(uint8_t dim, const uint32_t padded[], DataFormat format = DataFormat::ND)
            : ShapeInfo(dim, padded, dim, padded, format) {}
    }""",
    **_TENSORS,
)
cpp(get_shape_size, "uint64_t GetShapeSize(const ShapeInfo& shapeInfo);", **_TENSORS)
cpp_text(
    f"constexpr Hardware memoryAt[] = {{{', '.join(map(_memory_at, range(max(TPosition) + 1)))}}};",
    namespace="ascendkit",
    **_TENSORS,
)
cpp(
    LocalTensor,
    """
    <T> LocalTensor<T> PlaceTensor(TPosition pos, uint32_t addr, uint32_t size)
        => (T, pos, addr, size);
    <T> Object NewGlobal(T* buffer) => new_global(buffer, T);
    <T> Object NewGlobal(T* buffer, uint64_t size) => new_global(buffer, T, size);
    uint64_t Expose(Object tensor) => expose(tensor);
    <Tensor> void* ElementOf(const Tensor& tensor) => element(tensor);
    <T, Tensor> T GetValue(const Tensor& tensor, int64_t index) => tensor.get_value(index);
    <Tensor, T> void SetValue(const Tensor& tensor, int64_t index, T value)
        => tensor.set_value(index, value);
    <Tensor> uint64_t LengthOf(const Tensor& tensor) => max(getattr(tensor, "size", 0), 0);
    <Tensor> ShapeInfo ShapeOf(const Tensor& tensor) => shape_of(tensor);
    <T> LocalTensor<T> WithLength(Local<T> tensor, uint32_t length) => with_length(tensor, length);
    <T> LocalTensor<T> WithShape(Local<T> tensor, const ShapeInfo& info)
        => with_shape(tensor, info);
    <T> Object WithShape(Global<T> tensor, const ShapeInfo& info) => with_shape(tensor, info);
    <T> Object WithHint(Global<T> tensor, CacheMode mode, CacheRwMode rwMode)
        => with_hint(tensor, mode, rwMode);
    Object NewAllocator(Hardware hard) => allocator(hard);
    """,
    namespace="ascendkit",
    **_TENSORS,
    new_global=_new_global,
    expose=_expose,
    element=_element,
    shape_of=_shape_of,
    with_length=_with_length,
    with_shape=_with_shape,
    with_hint=_with_hint,
    allocator=LocalMemAllocator,
)
cpp(LocalTensor.get_position, "int32_t LocalTensor::GetPosition();", **_TENSORS)
cpp(LocalTensor.set_user_tag, "void LocalTensor::SetUserTag(int32_t tag);", **_TENSORS)
cpp(LocalTensor.get_user_tag, "int32_t LocalTensor::GetUserTag();", **_TENSORS)
cpp(
    LocalMemAllocator.alloc,
    """<TPosition pos, T> LocalTensor<T> LocalMemAllocator::Alloc(uint32_t tileSize)
        => (self, pos, T, tileSize);""",
    **_TENSORS,
)
cpp(LocalMemAllocator.get_cur_addr, "uint32_t LocalMemAllocator::GetCurAddr();", **_TENSORS)
