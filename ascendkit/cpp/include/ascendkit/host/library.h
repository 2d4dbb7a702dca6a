// The host side of the high-level vector APIs: shapes, tilings and sizes of scratch space.
#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include "kernel_operator.h"

namespace platform_ascendc {
class PlatformAscendC;
}

namespace ge {
class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    void SetDim(size_t index, int64_t size) { dims_.at(index) = size; }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (int64_t dim : dims_) size *= dim;
        return size;
    }

private:
    std::vector<int64_t> dims_;
};
}  // namespace ge

namespace ascendkit {
// A tiling as a member of the host's tiling data. It has the bytes of the kernel's struct.
template <class Fields>
struct HostTiling : Fields {
    size_t GetDataSize() const { return sizeof(Fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (capacity >= sizeof(Fields))
            std::memcpy(buffer, static_cast<const Fields*>(this), sizeof(Fields));
    }
};
}  // namespace ascendkit

#define ASCENDKIT_TILING_FIELD(name)               \
    auto get_##name() const { return this->name; } \
    void set_##name(decltype(name) value) { this->name = value; }

#include "ascendkit/generated/library_host.h"
