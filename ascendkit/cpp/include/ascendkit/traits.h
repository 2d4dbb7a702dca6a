// Type traits and small utilities, which are the standard library's under other names.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

namespace AscendC {

namespace Std {
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::bool_constant,
    std::conditional, std::conditional_t, std::conjunction, std::conjunction_v, std::decay,
    std::decay_t, std::declval, std::disjunction, std::disjunction_v, std::enable_if,
    std::enable_if_t, std::false_type, std::forward, std::forward_as_tuple, std::get,
    std::index_sequence, std::integer_sequence, std::integral_constant, std::is_array,
    std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_class, std::is_class_v,
    std::is_const, std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_function,
    std::is_function_v, std::is_integral, std::is_integral_v, std::is_lvalue_reference,
    std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v,
    std::is_rvalue_reference, std::is_same, std::is_same_v, std::is_union, std::is_union_v,
    std::is_void, std::is_void_v, std::make_index_sequence, std::make_integer_sequence,
    std::make_tuple, std::move, std::remove_const, std::remove_const_t, std::remove_cv,
    std::remove_cv_t, std::remove_cvref, std::remove_cvref_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile,
    std::remove_volatile_t, std::tie, std::true_type, std::tuple, std::tuple_element,
    std::tuple_size, std::tuple_size_v, std::void_t;

template <size_t value>
using Int = integral_constant<size_t, value>;

template <class T, class... Others>
inline constexpr bool is_one_of_v = (is_same_v<T, Others> || ...);
template <class T, class... Others>
struct is_one_of : bool_constant<is_one_of_v<T, Others...>> {};

template <class T>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<T> || is_one_of_v<remove_cv_t<T>, half, bfloat16_t>;
template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <class T>
inline constexpr bool is_tuple_v = false;
template <class... T>
inline constexpr bool is_tuple_v<tuple<T...>> = true;
template <class T>
struct is_tuple : bool_constant<is_tuple_v<T>> {};

template <class T, class U>
constexpr T min(const T a, const U b) {
    return a < b ? a : b;
}

template <class T, class U>
constexpr T max(const T a, const U b) {
    return a > b ? a : b;
}

template <class T, class U>
constexpr auto ceil_division(const T& dividend, const U& divisor) {
    return (dividend + divisor - 1) / divisor;
}

template <class T, class U>
constexpr auto ceil_align(const T& value, const U& grid) {
    return ceil_division(value, grid) * grid;
}
}  // namespace Std

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};

template <bool condition, class T, class U>
struct Conditional : std::conditional<condition, T, U> {};

template <class T, T value>
using IntegralConstant = std::integral_constant<T, value>;
using TrueType = std::true_type;
using FalseType = std::false_type;

template <class T, class... Others>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Others...>;
}

template <class T>
using PrimT = ::ascendkit::PrimitiveOf<T>;

}  // namespace AscendC
