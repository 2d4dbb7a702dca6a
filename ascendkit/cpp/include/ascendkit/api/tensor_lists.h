// A list of tensors that the host has laid out in GM. Its words are read like any others there:
//   the byte offset of the pointers;
//   for each tensor, its rank (with an index above bit 32) and then its shape;
//   the pointers.
#pragma once

namespace AscendC {

template <class T>
class TensorDesc {
    friend class ListTensorDesc;
    uint32_t rank = 0, index = 0;
    uint64_t* shape = nullptr;
    T* data = nullptr;

public:
    void SetShapeAddr(uint64_t* shapePtr) { shape = shapePtr; }
    uint64_t GetDim() { return rank; }
    uint64_t GetIndex() { return index; }
    uint64_t GetShape(uint32_t offset) { return shape[offset]; }
    T* GetDataPtr() { return data; }
    GlobalTensor<T> GetDataObj() {
        uint32_t size = sizeof(T);  // The library gives the size in bytes.
        for (uint32_t axis = 0; axis < rank; ++axis) size *= shape[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data, size);
        return tensor;
    }
};

class ListTensorDesc {
    uint64_t *records = nullptr, *pointers = nullptr;
    uint32_t rank = 0, count = 0;

    uint32_t RecordWords() const { return rank ? rank + 1 : 2; }

public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t = ~0u, uint32_t = ~0u) { Init(data); }

    void Init(void* data, uint32_t = ~0u, uint32_t = ~0u) {
        auto* words = static_cast<uint64_t*>(data);
        records = words + 1;
        pointers = words + *words / sizeof *words;
        rank = static_cast<uint32_t>(*records);
        // The first record holds the count, or else the last one holds its own index.
        count = *records >> 32;
        if (!count) count = (*(pointers - RecordWords()) >> 32) + 1;
    }

    uint32_t GetSize() { return count; }

    template <class T>
    T* GetDataPtr(uint32_t index) {
        return reinterpret_cast<T*>(pointers[index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) {
        desc.rank = rank;
        desc.index = index;
        desc.data = GetDataPtr<T>(index);
        const uint64_t* shape = records + index * RecordWords() + 1;
        for (uint32_t axis = 0; axis < rank; ++axis) desc.shape[axis] = shape[axis];
    }
};

}  // namespace AscendC
