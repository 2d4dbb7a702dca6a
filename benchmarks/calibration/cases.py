"""Which kernel rebuilds each published row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Literal

from ascendkit.hardware.sizes import ceil_div
from benchmarks.calibration.kernels.banks import PlacedAdds
from benchmarks.calibration.kernels.decoding import Decoding
from benchmarks.calibration.kernels.design import Design
from benchmarks.calibration.kernels.gemm import Gemm
from benchmarks.calibration.kernels.matmul_api import IbShareSample, Matmul
from benchmarks.calibration.kernels.reads import ReadEverything, ReadOwnRows
from benchmarks.calibration.kernels.streaming import Add, Gelu, NdToNz
from benchmarks.calibration.published import published_rows

A2, A2_20_CORES, A950 = "910B1", "910B3", "950PR"
"""The rows that say only "Atlas A2" or "A2/A3" and use 24 or 48 cores are taken to be 910B1."""
_ARCHITECTURE = {A2: "2201", A950: "3510"}
_CUBES = {A2: 24, A950: 32}
SIZE = 8192


@dataclass(frozen=True)
class Case:
    name: str
    part: str
    about: str
    design: Design | IbShareSample | Decoding
    job: str
    """Cases with one job give the same result, so any two of them are a before and an after."""
    scale: int = 1
    """How many times more work the published kernel does."""
    l2_scale: int = 1
    """L2 shrinks with an operand that is read many times, so that it fits no better."""


def _adds(part: str) -> Iterator[Case]:
    job, cores = f"add-{_ARCHITECTURE[part]}", 2 * _CUBES[part]
    tile, slot = (16384, 16384) if part == A2 else (21760, 21840)

    def case(label: str, about: str, design: Add) -> Case:
        return Case(f"{job}-{label}", part, about, design, job, SIZE // design.rows)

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
        job = f"{prefix}, {'reused' if reuse else 'once'}"
        return Case(f"{prefix}-s{number}", part, about, design, job, scale)

    def shared(number: int, height: int, rotated: bool) -> Case:
        shape = (cores * height, 512)
        design = ReadEverything(cores, into, (height, 64), shape, cores // 4, rotated)
        about = f"into {into}, all read everything, {'rotated' if rotated else 'in step'}"
        return Case(f"{prefix}-s{number}", part, about, design, f"{prefix}, shared", 4)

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
        yield Case(f"bank-2201-s{number}", A2, f"Add, {about}", design, "bank-2201")
    for part, architecture in _ARCHITECTURE.items():
        job, cores = f"nd2nz-{architecture}", 2 * _CUBES[part]
        for number, stride in enumerate((144, 145), 1):
            layout = NdToNz(cores, stride, shift=256 * (part == A950 and stride == 145))
            about = f"ND to NZ in UB, stride {stride}"
            yield Case(f"{job}-s{number}", part, about, layout, job)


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
    yield Case(f"{basic}-s1", part, "basic API", gemm, basic, _SHORTER)
    yield Case(f"{basic}-s2", part, "basic API, two passes", halved, basic, _SHORTER)
    yield Case(f"mmf32-{architecture}", part, "the product alone", wide, fused, _SHORTER)
    routes: list[Literal["GM", "UB"]] = ["GM"] if part == A2 else ["GM", "UB"]
    for route in routes:
        about, design = f"product and GELU through {route}", replace(wide, gelu_through=route)
        yield Case(f"{fused}-{route.lower()}", part, about, design, fused, _SHORTER)
    name = "gelu-2201" if part == A2 else "gelu-3510-c0"
    yield Case(name, part, "GELU alone", Gelu(2 * _CUBES[part]), name)


def _matmul_steps(part: str) -> Iterator[Case]:
    """The nine steps by which the vendor tunes the product at 8192³."""
    job, gemm = f"mm-{_ARCHITECTURE[part]}", _large_gemm(part)
    (height, width), step = gemm.share, gemm.steps[0]
    norm = Matmul(
        cores=gemm.cores,
        shape=gemm.shape,
        share=gemm.share,
        base=gemm.base,
        steps=(1, 1),
        depths=(1, 1),
        template="Norm",
    )
    small = replace(norm, cores=1, shape=(1024, 1024, 2048), share=(1024, 1024), base=(64, 64, 64))
    mdl = replace(norm, template="MDL", steps=(2, 4), depths=(4, 8))
    deep = replace(mdl, steps=gemm.steps, depths=(2 * step, 8))
    halved = replace(deep, passes=2, share=(height // 2, width))
    constant = replace(halved, constant=True)
    designs = {
        "1 core, blocks of 64³": small,
        "1 core": replace(norm, cores=1, shape=(4096, 4096, 1024), share=(4096, 4096)),
        "Norm, 2 rows of cores": replace(norm, share=(2 * height, ceil_div(SIZE * 2, gemm.cores))),
        "Norm, 4 rows of cores": norm,
        "MDL": mdl,
        "MDL, L1 filled": deep,
        "two passes": halved,
        "two passes, constant tiling": constant,
        "the same with the unit flag": replace(constant, template="MDL with unit flag"),
    }
    for number, (about, design) in enumerate(designs.items()):
        scale = SIZE**3 // prod(design.shape)
        l2_scale = SIZE**2 // prod(design.shape[1:])
        yield Case(f"{job}-c{number}", part, about, design, job, scale, l2_scale)


def _studies() -> Iterator[Case]:
    """The guide's studies of the Matmul API. They do not give the type of C, which is taken to
    be float32 as in the samples that they link to."""

    def case(name: str, about: str, design: Matmul | IbShareSample, part: str = A2) -> Case:
        return Case(name, part, about, design, name.rsplit("-", 1)[0])

    wide = Matmul(
        cores=24,
        shape=(128, 30720, 1024),
        share=(128, 1280),
        base=(128, 256, 64),
        steps=(4, 4),
        depths=(8, 8),
        template="Norm",
        transposed_b=False,
        wide_result=True,
    )
    yield case("mdl-0", "128×30720×1024, Norm", wide)
    yield case("mdl-1", "128×30720×1024, MDL", replace(wide, template="MDL"))
    shallow = replace(wide, shape=(128, 30720, 64))
    yield case("cubeonly-0", "128×30720×64, mixed", replace(shallow, mixed=True, share=(128, 640)))
    yield case("cubeonly-1", "128×30720×64, Cube only", shallow)
    ragged = replace(wide, shape=(1024, 4095, 1024), share=(128, 1408), template="MDL")
    yield case("nd2nzaiv-0", "1024×4095×1024, unaligned rows", ragged)
    pair = replace(wide, cores=1, shape=(64, 256, 384), share=(32, 256), base=(32, 256, 64))
    pair = replace(pair, mixed=True, steps=(6, 6), depths=(6, 6))
    yield case("ibshare-b-0", "64×256×384", pair, A2_20_CORES)
    shared = replace(pair, template="shared B")
    yield case("ibshare-b-1", "64×256×384, B shared", shared, A2_20_CORES)
    yield case("ibshare-ab-0", "128×256×384, K split", IbShareSample(share=False))
    yield case("ibshare-ab-1", "128×256×384, A and B shared", IbShareSample(share=True))


def _decoding() -> Iterator[Case]:
    batch = Decoding((20, 6144, 16384), "float16", 256)
    yield Case("catlass-tile-4", A2_20_CORES, "20×6144×16384", batch, "decoding, 20")
    row = Decoding((1, 768, 5120), "float32", 128, transposed_b=True)
    yield Case("catlass-tile-6", A2, "1×768×5120 on 6 cores", row, "decoding, 1")


def all_cases() -> list[Case]:
    """The rebuilt rows, in their published order."""
    cases = [*_banks(), *_studies(), *_decoding()]
    for part in _ARCHITECTURE:
        cases += [*_adds(part), *_copies(part, "UB"), *_copies(part, "L1")]
        cases += [*_matmul_steps(part), *_gemms(part)]
    by_name = {case.name: case for case in cases}
    return [by_name[name] for name in published_rows() if name in by_name]
