"""Instructions of earlier chips. The headers still name them, but both chips lack them."""

from collections.abc import Callable

from ascendkit.isa.declarations import Api
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import UNARY_TAIL, either_mask


def _retired(name: str, migration: str, file: str, declarations: str) -> Callable[..., None]:
    api = Api(
        name,
        "vector/retired",
        architectures=(),
        migration=migration,
        decided_by=rules.library_file(file),
    )
    cpp(api, declarations)

    def refuse(*_: object, **__: object) -> None:
        api.enter()

    return rules.publish(
        api, refuse, f"Exists on neither architecture: {migration}.".replace("@", "")
    )


_OPERANDS = "Local<T> dst, Local<T> src"
_PADDING = f"void VectorPadding({_OPERANDS}, uint8_t padMode, bool padSide"

rp_sort16 = _retired(
    "rp_sort16",
    "use @sort32",
    "proposal",
    f"<T> void RpSort16({_OPERANDS}, int32_t repeatTime);",
)
mrg_sort4 = _retired(
    "mrg_sort4",
    "use @mrg_sort",
    "proposal",
    "<T> void MrgSort4(Local<T> dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params);",
)
proposal_concat = _retired(
    "proposal_concat",
    "pass the scores and their indices to @sort32",
    "proposal",
    f"<T> void ProposalConcat({_OPERANDS}, int32_t repeatTime, int32_t modeNumber);",
)
proposal_extract = _retired(
    "proposal_extract",
    "take the scores and indices out of their records with @gather_mask",
    "proposal",
    f"<T> void ProposalExtract({_OPERANDS}, int32_t repeatTime, int32_t modeNumber);",
)
vector_padding = _retired(
    "vector_padding",
    "fill the lanes with @duplicate and a mask",
    "vec_vpadding",
    f"<T> {_PADDING}, uint32_t count);"
    + either_mask(f"<T, bool isSetMask = true> {_PADDING}, {UNARY_TAIL});"),
)
