// A tensor is the handle of one of the model's, and a distance from its start.
#pragma once

namespace AscendC {

template <class T>
class LocalTensor;
template <class T>
class GlobalTensor;

constexpr int32_t K_MAX_SHAPE_DIM = 8;

}  // namespace AscendC

#include "ascendkit/generated/tensors.h"

namespace ascendkit {

template <class T>
constexpr int64_t BytesOf(int64_t elements) {
    return elements * Element<PrimitiveOf<T>>::bits / 8;
}

template <class T>
struct Wire<AscendC::LocalTensor<T>> {
    using Tensor = AscendC::LocalTensor<T>;
    static constexpr Shape shape{"local", Wire<Type<T>>::parts};
    ASCENDKIT_UNCHECKED static void Write(const Tensor& tensor) {
        Put(tensor.handle_);
        Put(tensor.offset_);
    }
    static void Read(Tensor& tensor) { tensor = Promised(Take()); }
    ASCENDKIT_UNCHECKED static Tensor Promised(Word handle) {
        Tensor tensor;
        tensor.handle_ = handle;
        return tensor;
    }
};

template <class T>
struct Wire<AscendC::GlobalTensor<T>> {
    using Tensor = AscendC::GlobalTensor<T>;
    static constexpr Shape shape{"global", Wire<Type<T>>::parts};
    ASCENDKIT_UNCHECKED static void Write(const Tensor& tensor) {
        Put(tensor.handle_);
        Put(tensor.offset_);
    }
    static void Read(Tensor& tensor) {
        tensor.Become({Take()});
        tensor.address_ = Take();
    }
};

}  // namespace ascendkit

namespace AscendC {

template <class T>
class LocalTensor {
public:
    using PrimType = PrimT<T>;

    LocalTensor() = default;
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)
        : LocalTensor(::ascendkit::PlaceTensor<T>(pos, addr, tileSize)) {}

    // `dst = a + b`
    template <class Expression>
        requires requires(const Expression& e, const LocalTensor& t) { e.AssignTo(t); }
    void operator=(const Expression& expression) const {
        expression.AssignTo(*this);
    }

    ASCENDKIT_UNCHECKED LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        // The device's addresses have 32 bits, so a negative index goes backwards.
        rest.offset_ = static_cast<int32_t>(offset_ + ::ascendkit::BytesOf<T>(offset));
        return rest;
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> same;
        same.handle_ = handle_;
        same.offset_ = offset_;
        return same;
    }

    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& src, uint32_t offset) {
        *this = src[offset].template ReinterpretCast<T>();
    }

    // The low 32 bits are the address on the device.
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        static ::ascendkit::Word handles[16], addresses[16];
        size_t entry = handle_ % 16;
        if (handles[entry] != handle_) {
            addresses[entry] = ::ascendkit::Expose({handle_});
            handles[entry] = handle_;
        }
        return addresses[entry] + (*this)[offset].offset_;
    }

    PrimType GetValue(uint32_t index) const {
        return ::ascendkit::GetValue<PrimType>(*this, index);
    }
    template <class Value>
    void SetValue(uint32_t index, Value value) const {
        ::ascendkit::SetValue(*this, index, static_cast<PrimType>(value));
    }
    PrimType& operator()(uint32_t index) const {
        return *static_cast<PrimType*>(::ascendkit::ElementOf((*this)[index]));
    }

    uint32_t GetSize() const {
        return 8 * uint64_t{GetLength()} / ::ascendkit::Element<PrimType>::bits;
    }
    uint32_t GetLength() const { return ::ascendkit::LengthOf(*this); }
    void SetSize(uint32_t size) { SetBufferLen(::ascendkit::BytesOf<T>(size)); }
    void SetBufferLen(uint32_t dataLen) { *this = ::ascendkit::WithLength(*this, dataLen); }
    void SetShapeInfo(const ShapeInfo& shapeInfo) {
        *this = ::ascendkit::WithShape(*this, shapeInfo);
    }
    ShapeInfo GetShapeInfo() const { return ::ascendkit::ShapeOf(*this); }
    ASCENDKIT_METHODS_LocalTensor

    ::ascendkit::Word handle_ = 0;
    int64_t offset_ = 0;
};

template <class T>
class GlobalTensor {
public:
    using PrimType = PrimT<T>;

    void SetGlobalBuffer(PrimType* buffer, uint64_t bufferSize) {
        Become(::ascendkit::NewGlobal(buffer, bufferSize));
        address_ = reinterpret_cast<uint64_t>(buffer);
    }
    void SetGlobalBuffer(PrimType* buffer) {
        Become(::ascendkit::NewGlobal(buffer));
        address_ = reinterpret_cast<uint64_t>(buffer);
    }

    ASCENDKIT_UNCHECKED GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        int64_t bytes = ::ascendkit::BytesOf<T>(offset);
        rest.offset_ += bytes;
        rest.address_ += bytes;
        return rest;
    }

    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        return __builtin_bit_cast(GlobalTensor<U>, *this);
    }

    const PrimType* GetPhyAddr() const { return GetPhyAddr(0); }
    PrimType* GetPhyAddr(uint64_t offset) const {
        return reinterpret_cast<PrimType*>((*this)[offset].address_);
    }

    PrimType GetValue(uint64_t offset) const {
        return ::ascendkit::GetValue<PrimType>(*this, offset);
    }
    void SetValue(uint64_t offset, PrimType value) const {
        ::ascendkit::SetValue(*this, offset, value);
    }
    PrimType& operator()(uint64_t offset) const {
        return *static_cast<PrimType*>(::ascendkit::ElementOf((*this)[offset]));
    }

    uint64_t GetSize() const {
        return 8 * ::ascendkit::LengthOf(*this) / ::ascendkit::Element<PrimType>::bits;
    }
    void SetShapeInfo(const ShapeInfo& shapeInfo) {
        Become(::ascendkit::WithShape(*this, shapeInfo));
    }
    ShapeInfo GetShapeInfo() const { return ::ascendkit::ShapeOf(*this); }
    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        Become(::ascendkit::WithHint(*this, mode, rwMode));
    }

    void Become(::ascendkit::Object tensor) {
        handle_ = tensor.handle;
        offset_ = 0;
    }

    ::ascendkit::Word handle_ = 0;
    int64_t offset_ = 0;
    uint64_t address_ = 0;
};

constexpr Hardware GetPhyType(TPosition pos) {
    return ::ascendkit::memoryAt[static_cast<int>(pos)];
}

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    ASCENDKIT_OBJECT(::ascendkit::NewAllocator(hard))
    ASCENDKIT_METHODS_LocalMemAllocator

    template <TPosition pos, class T, uint32_t tileSize>
    LocalTensor<T> Alloc() {
        return Alloc<pos, T>(tileSize);
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t tileSize) {
        return Alloc<UsualPosition(), T>(tileSize);
    }
    template <class T, uint32_t tileSize>
    LocalTensor<T> Alloc() {
        return Alloc<T>(tileSize);
    }

private:
    static constexpr TPosition UsualPosition() {
        int position = 0;
        while (::ascendkit::memoryAt[position] != hard) ++position;
        return hard == Hardware::UB ? TPosition::VECCALC : static_cast<TPosition>(position);
    }
};

}  // namespace AscendC
