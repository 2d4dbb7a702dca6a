// Shapes and strides as nested tuples, and the index that they give a coordinate.
#pragma once

namespace AscendC {

template <class... T>
using Shape = Std::tuple<T...>;
template <class... T>
using Stride = Std::tuple<T...>;
template <class... T>
using Coord = Std::tuple<T...>;

template <class... T>
constexpr Shape<T...> MakeShape(const T&... lengths) {
    return {lengths...};
}

template <class... T>
constexpr Stride<T...> MakeStride(const T&... steps) {
    return {steps...};
}

template <class... T>
constexpr Coord<T...> MakeCoord(const T&... positions) {
    return {positions...};
}

}  // namespace AscendC

namespace ascendkit {

template <size_t first, size_t... rest>
constexpr auto Pick(const auto& nest) {
    if constexpr (sizeof...(rest) == 0) {
        return std::get<first>(nest);
    } else {
        return Pick<rest...>(std::get<first>(nest));
    }
}

template <class Shape>
constexpr size_t Volume(const Shape& shape) {
    if constexpr (AscendC::Std::is_tuple_v<Shape>) {
        return std::apply([](const auto&... axes) { return (size_t{1} * ... * Volume(axes)); },
                          shape);
    } else {
        return shape;
    }
}

// How many elements it takes to hold every axis whole.
template <class Shape, class Stride, size_t axis = 0>
constexpr size_t Extent(const Shape& shape, const Stride& stride) {
    if constexpr (!AscendC::Std::is_tuple_v<Shape>) {
        return shape * stride;
    } else if constexpr (axis == std::tuple_size_v<Shape>) {
        return 0;
    } else {
        return AscendC::Std::max(Extent(std::get<axis>(shape), std::get<axis>(stride)),
                                 Extent<Shape, Stride, axis + 1>(shape, stride));
    }
}

}  // namespace ascendkit

namespace AscendC {

// A plain number is spread over nested axes, the first of which varies fastest.
template <class Position, class Lengths, class Steps, size_t axis = 0>
constexpr size_t Crd2Idx(const Position& coord, const Lengths& shape, const Steps& stride) {
    if constexpr (!Std::is_tuple_v<Lengths>) {
        return coord * stride;
    } else if constexpr (axis == Std::tuple_size_v<Lengths>) {
        return 0;
    } else if constexpr (Std::is_tuple_v<Position>) {
        return Crd2Idx(Std::get<axis>(coord), Std::get<axis>(shape), Std::get<axis>(stride)) +
               Crd2Idx<Position, Lengths, Steps, axis + 1>(coord, shape, stride);
    } else {
        size_t volume = ::ascendkit::Volume(Std::get<axis>(shape));
        size_t own = axis + 1 == Std::tuple_size_v<Lengths> ? coord : coord % volume;
        return Crd2Idx(own, Std::get<axis>(shape), Std::get<axis>(stride)) +
               Crd2Idx<size_t, Lengths, Steps, axis + 1>(coord / volume, shape, stride);
    }
}

template <class Lengths, class Steps>
struct Layout {
    constexpr Layout(const Lengths& shape = {}, const Steps& stride = {}) : both(shape, stride) {}

    constexpr const Layout& layout() const { return *this; }
    template <size_t... path>
    constexpr auto GetShape() const {
        return ::ascendkit::Pick<0, path...>(both);
    }
    template <size_t... path>
    constexpr auto GetStride() const {
        return ::ascendkit::Pick<1, path...>(both);
    }
    constexpr size_t GetSize() const { return ::ascendkit::Extent(GetShape(), GetStride()); }
    constexpr size_t operator()(const auto& coord) const {
        return Crd2Idx(coord, GetShape(), GetStride());
    }

    Std::tuple<Lengths, Steps> both;
};

template <class Lengths, class Steps>
constexpr Layout<Lengths, Steps> MakeLayout(const Lengths& shape, const Steps& stride) {
    return {shape, stride};
}

template <class Lengths, class Steps>
constexpr size_t Crd2Idx(const auto& coord, const Layout<Lengths, Steps>& layout) {
    return layout(coord);
}

template <class T>
inline constexpr bool is_layout_v = false;
template <class Lengths, class Steps>
inline constexpr bool is_layout_v<Layout<Lengths, Steps>> = true;
template <class T>
struct is_layout : Std::bool_constant<is_layout_v<T>> {};

template <class T, TPosition pos = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = pos;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}
    constexpr const LayoutType& GetLayout() const { return layout_; }
    constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
    constexpr auto GetShape() const { return layout_.GetShape(); }
    constexpr auto GetStride() const { return layout_.GetStride(); }

    LayoutType layout_;
};

template <class T, TPosition pos, class LayoutType>
constexpr TensorTrait<T, pos, LayoutType> MakeTensorTrait(const LayoutType& layout) {
    return {layout};
}

}  // namespace AscendC

template <class T, AscendC::TPosition pos, class LayoutType>
struct ascendkit::Primitive<AscendC::TensorTrait<T, pos, LayoutType>> {
    using Type = T;
};
