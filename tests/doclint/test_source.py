"""Pages against headers."""

import random

import pytest

from doclint.config.schema import Source
from doclint.source.parse import read_header, read_prototypes

HEADER = """\
#pragma once
#define GM_ADDR __gm__ uint8_t*
namespace AscendC {
using Count = uint32_t;  // void Commented(int a);
template <typename T, bool isSetMask = true>
__RESERVED__(3510, "why") __aicore__ inline void Fill(const LocalTensor<T>& dst, uint64_t mask[],
    const Count count, bool wait = false);
#if __NPU_ARCH__ == 2201
inline void Pick(half a) {
#else
inline void Pick(float a) {
#endif
}
#if __NPU_ARCH__ == 2201
void Bind(GM_ADDR x);
#else
void Bind(unsigned int x, void (*done)(int));
#endif
template <class T> class Tensor {
    void Secret();
public:
    __aicore__ inline T& At(uint32_t index) const { return Fill(index); }
};
namespace Impl { void Helper(); }
}
"""
FORWARD = "namespace AscendC { template <class T> void Fill(T* dst) { FillImpl(dst); } }"
ASSERTS = """namespace AscendC {{
template <class T> void FillImpl(T* dst) {{
    if ASCEND_IS_AIV {{ {} }}
}}
}}"""


def api_page(prototype, rest=""):
    return f"# Fill\n\n## Prototype\n\n```cpp\n{prototype}\n```\n\n{rest}"


@pytest.fixture
def library(site):
    """The preset finds the headers by this file's name."""
    return site.write({"include/kernel_operator.h": "", "include/basic/fill.h": HEADER})


@pytest.mark.parametrize(
    "prototype",
    [
        "template <typename U>\n__aicore__ inline void Fill(LocalTensor<U>, const uint64_t m[2],\n"
        "    uint32_t n, bool w)",
        "void Bind(__gm__ uint8_t* x)\nvoid Bind(uint32_t x, void (*done)(int32_t))",
        "T& AscendC::Tensor<T>::At(const Count& index) const  // A member",
        "dst = src0 + src1;",
        "void Pick(half a);",
    ],
)
def test_a_prototype_may_be_spelt_differently(library, prototype):
    assert library.write({"docs/api/Fill.md": api_page(prototype)}).messages("source-p") == []


@pytest.mark.parametrize(
    ("prototype", "message"),
    [
        (
            "template <class T> void Fill(LocalTensor<T> dst, uint64_t mask[], uint32_t count)",
            "at include/basic/fill.h:6, has 4 parameters, not 3 (the page lacks wait)",
        ),
        ("T& At(uint16_t index)", "fill.h:22, takes 'index' as uint32_t, not uint16_t"),
        ("void Bound(GM_ADDR x)", "the headers declare no 'Bound'"),
        ("void Commented(int a)", "the headers declare no 'Commented'"),
        ("void Fills()", "did you mean 'Fill' (include/basic/fill.h:6)?"),
    ],
)
def test_a_wrong_prototype_is_reported_at_its_line(library, prototype, message):
    library.write({"docs/api/Fill.md": api_page(f"void Pick(half a)\n{prototype}")})
    (finding,) = library.findings("--select", "source-prototype")
    assert (finding["line"], finding["message"].endswith(message)) == (7, True)


def test_methods_that_a_macro_holds_are_declarations(library):
    header = "// Shared\n#define METHODS \\\n  void Drain() {} \\\n  void Drain(int n, int m) {}\n"
    page = api_page("void Drain()\nvoid Drain(int n, half m)")
    library.write({"include/basic/pool.h": header, "docs/api/Drain.md": page})
    (message,) = library.messages("source-prototype")
    assert message.endswith("pool.h:4, takes 'm' as int32_t, not half")


def test_a_folder_of_unknown_names_describes_another_library(library):
    library.write({f"docs/api/host/{n}.md": api_page(f"void Other{n}()") for n in range(3)})
    assert library.messages("source-prototype") == []


def test_names_and_headers_in_snippets(library):
    code = """\
#include "basic/fil.h"
#include "my_kernel.h"
#include "kernel_operator.h"
void asc_mine() { asc_mine(); asc_gone(); }  // AscendC::InAComment
AscendC::Impl::Helpr(); AscendC::GmAlloc(1); mine::AscendC::Other();"""
    library.write({"docs/programming_guide/a.md": f"```cpp\n{code}\n```"})
    found = [
        (f["line"], f["column"], f["message"])
        for f in library.findings("--select", "source-n,source-h")
    ]
    assert found == [
        (2, 11, "there is no header 'basic/fil.h'; did you mean 'include/basic/fill.h'?"),
        (5, 31, "the headers have no 'asc_gone'"),
        (6, 16, "the headers have no 'Helpr'; did you mean 'Helper' (include/basic/fill.h:24)?"),
    ]


@pytest.mark.parametrize(
    ("assertion", "ending"),
    [
        ("static_assert(SupportType<T, half, float>());", None),
        ("DEBUG_ASSERT((SupportType<T, half>()), log());", "dav_c220/fill.h:3 refuses float"),
        ("static_assert(SupportType<T, half, float, int>());", "also allows int32_t"),
        ("if constexpr (wide) { static_assert(SupportType<T, half>()); }", None),
        ("static_assert(SupportType<T, half>() || IsWide<T>);", None),
        ("static_assert(SupportType<Tuple<T, U>, Tuple<half, half>>());", None),
        ("if constexpr (SupportType<T, half>()) {}", None),
    ],
)
def test_data_types_meet_only_a_certain_assertion_of_their_product(library, assertion, ending):
    types = "## Data Types\n\n- Atlas A2: half and float.\n- Ascend 950PR: double."
    library.write(
        {"include/basic/fill.h": FORWARD, "impl/dav_c220/fill.h": ASSERTS.format(assertion)}
    )
    library.write(
        {"impl/dav_3510/fill.h": ASSERTS.format("static_assert(SupportType<T, double>());")}
    )
    library.write({"docs/api/Fill.md": api_page("template <class T> void Fill(T* dst)", types)})
    messages = library.messages("source-data-types")
    assert [m.startswith("for '910b'") and m.endswith(ending) for m in messages] == [True] * bool(
        ending
    )


def test_only_public_functions_need_a_page(library):
    library.write({"docs/api/Fill.md": api_page("void Fill()")})
    assert [m.split()[0] for m in library.messages("source-undocumented")] == [
        "'At'",
        "'Bind'",
        "'Pick'",
    ]


def test_a_changed_header_is_read_again_and_since_sees_it(library):
    library.write({"docs/api/Fill.md": api_page("void Pick(half a)")}).commit()
    assert library.messages("source-prototype") == []
    changed = "\ufeff" + HEADER.replace("half a", "bool a").replace("\n", "\r\n")
    library.write({"include/basic/fill.h": changed.encode() + b"// \xb5\xc4"})
    (finding,) = library.findings("--since", "HEAD")
    assert "fill.h:9, takes 'a' as bool" in finding["message"]


def test_damaged_code_is_read_without_an_error():
    rng, pieces = random.Random(1), [*"{}()<>;,\"'#\0文", "/*", "#else\n", "SupportType<", "::"]
    text = HEADER + ASSERTS.format("static_assert(SupportType<T, half>());")
    for _ in range(150):
        damaged = list(text)
        for _ in range(6):
            damaged[rng.randrange(len(text))] = rng.choice(pieces)
        code = "".join(damaged)
        found = [*read_header("a.h", code, Source()).functions, *read_prototypes(code, Source())]
        assert all(f.name in code and f.line <= code.count("\n") + 1 for f in found)


def test_generated_headers_are_compared_once_they_exist(site):
    settings = 'source.headers = ["include"]\nsource.generated = ["build"]'
    page = api_page("void Fill(float* dst)")
    site.write({"doclint.toml": settings, "include/a.h": "", "docs/api/Fill.md": page})
    early = site.run("check", "--select", "source-")
    assert (early.out, "build is not generated yet" in early.err) == ("", True)
    site.write({"build/fill.h": "void Fill(float* dst, int count);"})
    (message,) = site.messages("source-")
    assert "build/fill.h:1, has 2 parameters, not 1" in message
