"""Which kernel rebuilds each published row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from benchmarks.calibration.kernels.banks import PlacedAdds
from benchmarks.calibration.kernels.design import Design
from benchmarks.calibration.kernels.gemm import Gemm
from benchmarks.calibration.kernels.reads import ReadEverything, ReadOwnRows
from benchmarks.calibration.kernels.streaming import Add, Gelu, NdToNz
from benchmarks.calibration.published import published_rows

A2, A2_20_CORES, A950 = "910B1", "910B3", "950PR"
"""The rows that say only "Atlas A2" or "A2/A3" and use 24 or 48 cores are taken to be 910B1."""
_ARCHITECTURE = {A2: "2201", A950: "3510"}
_CUBES = {A2: 24, A950: 32}
SIZE = 8192

Family = Literal["add", "copy", "bank", "matmul", "fused"]


@dataclass(frozen=True)
class Case:
    name: str
    family: Family
    part: str
    about: str
    design: Design
    series: str
    """Cases of one series do the same job, so any two of them are a before and an after."""
    scale: int = 1
    """How many times more work the published kernel does."""


def _adds(part: str) -> Iterator[Case]:
    series, cores = f"add-{_ARCHITECTURE[part]}", 2 * _CUBES[part]
    tile, slot = (16384, 16384) if part == A2 else (21760, 21840)

    def case(label: str, about: str, design: Add) -> Case:
        return Case(f"{series}-{label}", "add", part, about, design, series, SIZE // design.rows)

    yield case("c0", "1 core, Scalar unit", Add(1, 2, 4096, slot, unit="scalar"))
    yield case("c1", "1 core", Add(1, 256, 4096, slot))
    single = Add(cores, SIZE, tile, slot)
    double = replace(single, buffers=2)
    yield case("c3", "all cores, one buffer", single)
    yield case("c4", "two buffers", double)
    yield case("c5", "two buffers, inputs bypass L2", replace(double, bypass=True))
    if part == A2:
        staggered = replace(double, tile=16256, bypass=True, staggered=True)
        yield case("c6", "the same without bank conflicts", staggered)
        yield case("c3b", "all cores, one buffer, longer tile", Add(cores, SIZE, 16512, 16512))


def _copies(part: str, into: Literal["UB", "L1"]) -> Iterator[Case]:
    prefix = f"copy-{into.lower()}-{_ARCHITECTURE[part]}"
    cores, side = _CUBES[part] * (2 if into == "UB" else 1), 12288

    def own(number: int, about: str, tile: tuple[int, int], scale: int = 1, **reuse: int) -> Case:
        columns = side - ("unaligned" in about)
        design = ReadOwnRows(cores, into, tile, (side // scale, columns), **reuse)
        about = f"into {into}, {tile[0]}×{tile[1]}{about}"
        series = f"{prefix}, {'reused' if reuse else 'once'}"
        return Case(f"{prefix}-s{number}", "copy", part, about, design, series, scale)

    def shared(number: int, height: int, rotated: bool) -> Case:
        shape = (cores * height, 512)
        design = ReadEverything(cores, into, (height, 64), shape, cores // 4, rotated)
        about = f"into {into}, all read everything, {'rotated' if rotated else 'in step'}"
        return Case(f"{prefix}-s{number}", "copy", part, about, design, f"{prefix}, shared", 4)

    if into == "UB":
        yield own(1, "", (1, 64), scale=32)
        yield own(3, "", (64, 1024))
        yield own(4, ", unaligned rows", (64, 1024))
        yield own(5, ", four passes", (64, 1024), passes=4)
        yield from (shared(7, 128, rotated=False), shared(8, 128, rotated=True))
    else:
        yield own(1, "", (64, 64), scale=2)
        yield own(2, "", (64, 256))
        yield own(3, ", unaligned rows", (64, 256))
        yield own(4, ", four passes", (64, 1024), passes=4)
        yield own(5, ", four passes by slices", (64, 1024), passes=4, slices=4)
        yield from (shared(6, 256, rotated=False), shared(7, 256, rotated=True))


def _banks() -> Iterator[Case]:
    placings = {
        "apart": PlacedAdds(0x10100, 0x20000),
        "sources in one group": PlacedAdds(0x4000, 0x10000),
        "sources in one group, z in y's bank": PlacedAdds(0x10000, 0x14100),
        "z on x's banks": PlacedAdds(0x10100, 0x4000),
        "z one block off x's banks": PlacedAdds(0x10100, 0x4020),
        "in place": PlacedAdds(0x10100, 0x10100),
        "in place, x broadcast by block": PlacedAdds(0x10100, 0x10100, (0, 1)),
        "in place, x broadcast by repeat": PlacedAdds(0x10100, 0x10100, (0, 8)),
    }
    for number, (about, design) in enumerate(placings.items(), 1):
        yield Case(f"bank-2201-s{number}", "bank", A2, f"Add, {about}", design, "bank-2201")
    for part, architecture in _ARCHITECTURE.items():
        series, cores = f"nd2nz-{architecture}", 2 * _CUBES[part]
        for number, stride in enumerate((144, 145), 1):
            design = NdToNz(cores, stride, shift=256 * (part == A950 and stride == 145))
            about = f"ND to NZ in UB, stride {stride}"
            yield Case(f"{series}-s{number}", "bank", part, about, design, series)


_SHORTER = 4
"""The 8192³ products keep N and K, and so their tiles, and lose three quarters of M."""


def _large_gemm(part: str) -> Gemm:
    return Gemm(
        cores=_CUBES[part],
        shape=(SIZE // _SHORTER, SIZE, SIZE),
        share=(2048 // _SHORTER, 1536 if part == A2 else 1024),
        base=(128 if part == A2 else 256, 256, 64),
        steps=(8 if part == A2 else 4, 4),
    )


def _gemms(part: str) -> Iterator[Case]:
    architecture, gemm = _ARCHITECTURE[part], _large_gemm(part)
    halved = replace(gemm, passes=2, share=(gemm.share[0] // 2, gemm.share[1]))
    wide = replace(gemm, wide_result=True)
    basic, fused = f"mmb-{architecture}", f"mmgelu-{architecture}"
    yield Case(f"{basic}-s1", "matmul", part, "basic API", gemm, basic, _SHORTER)
    yield Case(f"{basic}-s2", "matmul", part, "basic API, two passes", halved, basic, _SHORTER)
    yield Case(f"mmf32-{architecture}", "fused", part, "the product alone", wide, fused, _SHORTER)
    routes: list[Literal["GM", "UB"]] = ["GM"] if part == A2 else ["GM", "UB"]
    for route in routes:
        about, design = f"product and GELU through {route}", replace(wide, gelu_through=route)
        yield Case(f"{fused}-{route.lower()}", "fused", part, about, design, fused, _SHORTER)
    name = "gelu-2201" if part == A2 else "gelu-3510-c0"
    yield Case(name, "fused", part, "GELU alone", Gelu(2 * _CUBES[part]), name)


def all_cases() -> list[Case]:
    """The rebuilt rows, in their published order."""
    cases = list(_banks())
    for part in _ARCHITECTURE:
        cases += [*_adds(part), *_copies(part, "UB"), *_copies(part, "L1"), *_gemms(part)]
    by_name = {case.name: case for case in cases}
    return [by_name[name] for name in published_rows() if name in by_name]
