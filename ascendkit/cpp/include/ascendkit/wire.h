// Passes a call on to the model, in the parent process. `wire.py` is the other end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascendkit/elements.h"

namespace ascendkit {

using Word = uint64_t;

// What the words of a value mean. The model gets it once for each line that makes a call.
struct Shape {
    const char* name;
    const Shape* const* parts = nullptr;
};

// Unpacks the arguments that the model sent, and calls `function` with them.
using Thunk = void (*)(void* function);

#pragma GCC visibility push(default)
size_t Begin();
void Put(Word word);
void PutBytes(const void* bytes, size_t size);
void Send(size_t begun, const char* key, const Shape* shape, bool wait);
Word Take();
const char* TakeBytes(size_t& size);
void End();
Word NewHandle();
bool OnCore();
#pragma GCC visibility pop

// A Python object, which lives for as long as a core's stack or globals hold its handle.
struct Object {
    Word handle = 0;
};

template <class T>
struct Type {};

template <class T>
struct Out {
    T& value;
};

template <class T>
struct Span {
    const T* data;
    size_t size;
};

template <class T, class Size>
Span<T> SpanOf(const T* data, Size size) {
    return {data, data ? static_cast<size_t>(size) : 0};
}

template <class... T>
struct List {};

struct Unused;

template <class T>
struct Wire;

template <class T>
using WireOf = Wire<std::remove_cv_t<std::remove_reference_t<T>>>;

template <class... T>
inline constexpr const Shape* shapesOf[] = {&WireOf<T>::shape..., nullptr};

template <class T>
inline constexpr const char* enumKey = "int64";

template <class T>
concept IsObject = requires(const T& value) { value.AsObject(); };

template <class T>
concept IsText = requires(const T& value) { value.c_str(); };

template <class T>
concept IsSequence = !IsText<T> && requires(const T& value) { value.begin() + value.size(); };

template <>
struct Wire<void> {
    static constexpr Shape shape{"void"};
};

template <>
struct Wire<decltype(nullptr)> : Wire<void> {
    static void Write(decltype(nullptr)) {}
};

template <IsElement T>
struct Wire<T> {
    static constexpr Shape shape{std::is_same_v<T, bool> ? "bool" : Element<T>::name};
    ASCENDKIT_UNCHECKED static void Write(T value) {
        Word word = 0;
        if constexpr (std::is_integral_v<T>) {
            word = static_cast<Word>(value);
        } else {
            __builtin_memcpy(&word, &value, sizeof(T));
        }
        Put(word);
    }
    static void Read(T& value) {
        Word word = Take();
        __builtin_memcpy(static_cast<void*>(&value), &word, sizeof(T));
    }
};

template <class T>
    requires std::is_enum_v<T>
struct Wire<T> {
    static constexpr Shape shape{enumKey<T>};
    static void Write(T value) { Put(static_cast<Word>(value)); }
    static void Read(T& value) { value = static_cast<T>(Take()); }
};

template <class T>
struct Wire<Type<T>> {
    static constexpr Shape element{ElementName<PrimitiveOf<std::remove_cv_t<T>>>()};
    static constexpr const Shape* parts[] = {&element, nullptr};
    static constexpr Shape shape{"type", parts};
    static void Write(Type<T>) {}
    static void Read(Type<T>&) {}
};

template <>
struct Wire<Object> {
    static constexpr Shape shape{"object"};
    static void Write(Object object) { Put(object.handle); }
    static void Read(Object& object) { object.handle = Take(); }
    static Object Promised(Word handle) { return {handle}; }
};

template <IsObject T>
struct Wire<T> {
    static constexpr Shape shape{"object"};
    static void Write(const T& value) { Put(value.AsObject().handle); }
};

template <class T>
using ElementOrVoid = std::conditional_t<IsElement<std::remove_cv_t<T>>, T, void>;

template <class T>
struct Wire<T*> {
    static constexpr Shape shape{"pointer", Wire<Type<ElementOrVoid<T>>>::parts};
    static void Write(T* pointer) { Put(reinterpret_cast<Word>(pointer)); }
    static void Read(T*& pointer) { pointer = reinterpret_cast<T*>(Take()); }
};

template <IsObject T>
struct Wire<T*> {
    static constexpr Shape shape{"object"};
    static void Write(T* pointer) { Put(pointer ? pointer->AsObject().handle : 0); }
};

template <>
struct Wire<const char*> {
    static constexpr Shape shape{"text"};
    static void Write(const char* text) { PutBytes(text, text ? __builtin_strlen(text) : 0); }
    // The text is kept for good, as the caller cannot free it.
    static void Read(const char*& text) {
        size_t size;
        const char* bytes = TakeBytes(size);
        text = __builtin_strndup(bytes, size);
    }
};

template <>
struct Wire<char*> : Wire<const char*> {};

template <size_t size>
struct Wire<char[size]> : Wire<const char*> {};

template <IsText T>
struct Wire<T> {
    static constexpr Shape shape{"text"};
    static void Write(const T& text) { PutBytes(text.c_str(), text.size()); }
    static void Read(T& text) {
        size_t size;
        const char* bytes = TakeBytes(size);
        text.assign(bytes, size);
    }
};

template <class T>
struct Wire<Span<T>> {
    static constexpr Shape shape{"list", shapesOf<T>};
    static void Write(Span<T> span) {
        Put(span.size);
        for (size_t i = 0; i < span.size; ++i) WireOf<T>::Write(span.data[i]);
    }
    static void Fill(T* data, size_t room, size_t sent) {
        T dropped{};
        for (size_t i = 0; i < sent; ++i) WireOf<T>::Read(i < room ? data[i] : dropped);
    }
};

template <class T, size_t size>
struct Wire<T[size]> {
    static constexpr Shape shape{"list", shapesOf<T>};
    static void Write(const T (&array)[size]) { Wire<Span<T>>::Write({array, size}); }
    static void Read(T (&array)[size]) { Wire<Span<T>>::Fill(array, size, Take()); }
};

template <IsSequence T>
struct Wire<T> {
    using Item = typename T::value_type;
    static constexpr Shape shape{"list", shapesOf<Item>};
    static void Write(const T& items) {
        Put(items.size());
        for (const Item& item : items) WireOf<Item>::Write(item);
    }
    static void Read(T& items) {
        size_t sent = Take();
        if constexpr (requires { items.resize(sent); }) items.resize(sent);
        Wire<Span<Item>>::Fill(items.data(), items.size(), sent);
    }
};

struct WriteEach {
    template <class... T>
    void operator()(const T&... values) const {
        (WireOf<T>::Write(values), ...);
    }
};

struct ReadEach {
    template <class... T>
    void operator()(T&... values) const {
        (WireOf<T>::Read(values), ...);
    }
};

template <class... T>
constexpr const Shape* const* ShapesIn(List<T...>) {
    return shapesOf<T...>;
}

// A struct from `cpp_struct`.
template <class T>
    requires requires { T::ascendkitKey; }
struct Wire<T> {
    static constexpr Shape shape{T::ascendkitKey, ShapesIn(typename T::AscendkitFields{})};
    static void Write(const T& value) { T::AscendkitVisit(value, WriteEach{}); }
    static void Read(T& value) { T::AscendkitVisit(value, ReadEach{}); }
};

template <class T>
struct Wire<Out<T>> {
    static constexpr Shape shape{"out", shapesOf<T>};
    static void Write(Out<T> out) { WireOf<T>::Write(out.value); }
};

template <class T>
inline constexpr bool isOut = false;
template <class T>
inline constexpr bool isOut<Out<T>> = true;

template <class T>
void ReadBack(const T& argument) {
    if constexpr (isOut<T>) WireOf<decltype(argument.value)>::Read(argument.value);
}

template <class Result, class... Arguments>
inline constexpr Shape callShape{"call", shapesOf<Result, Arguments...>};

// A result that is only a handle is numbered here, so the caller need not wait for the model.
template <class Result, class... Arguments>
ASCENDKIT_UNCHECKED Result Call(const char* key, const Arguments&... arguments) {
    constexpr bool outs = (isOut<Arguments> || ...);
    constexpr const Shape* shape = &callShape<Result, Arguments...>;
    size_t begun = Begin();
    (WireOf<Arguments>::Write(arguments), ...);
    if constexpr (std::is_void_v<Result>) {
        Send(begun, key, shape, outs);
        if constexpr (outs) (ReadBack(arguments), ...);
        End();
    } else if constexpr (!outs && requires { WireOf<Result>::Promised(0); }) {
        Word handle = NewHandle();
        Put(handle);
        Send(begun, key, shape, false);
        End();
        return WireOf<Result>::Promised(handle);
    } else {
        Send(begun, key, shape, true);
        if constexpr (outs) (ReadBack(arguments), ...);
        std::remove_cv_t<Result> result{};
        WireOf<Result>::Read(result);
        End();
        return result;
    }
}

// Calls `call` with one value of each type, which `Source` takes from the model in order.
template <class Source, class Function, class... Taken>
void Apply(Function call, List<>, Taken&... taken) {
    call(taken...);
}

template <class Source, class Function, class First, class... Rest, class... Taken>
void Apply(Function call, List<First, Rest...>, Taken&... taken) {
    auto value = Source::template Next<std::remove_cv_t<std::remove_reference_t<First>>>();
    Apply<Source>(call, List<Rest...>{}, taken..., value);
}

struct Decoded {
    template <class T>
    static T Next() {
        T value{};
        Wire<T>::Read(value);
        return value;
    }
};

template <class Result, class... Parameters>
struct Wire<Result (*)(Parameters...)> {
    using Function = Result (*)(Parameters...);
    static constexpr Shape shape{"function", shapesOf<Parameters...>};
    static void Write(Function function) {
        Put(reinterpret_cast<Word>(&Run));
        Put(reinterpret_cast<Word>(function));
    }
    static void Run(void* function) {
        auto call = [function](auto&... arguments) {
            if constexpr (std::is_void_v<Result>) {
                reinterpret_cast<Function>(function)(arguments...);
            } else {
                Call<void>("result", reinterpret_cast<Function>(function)(arguments...));
            }
        };
        Apply<Decoded>(call, List<Parameters...>{});
    }
};

}  // namespace ascendkit

// Makes a class stand for the Python object that the expression gives, at its first use.
#define ASCENDKIT_OBJECT(...)                                         \
    mutable ::ascendkit::Object ascendkitObject;                      \
    ::ascendkit::Object AsObject() const {                            \
        if (!ascendkitObject.handle) ascendkitObject = (__VA_ARGS__); \
        return ascendkitObject;                                       \
    }
