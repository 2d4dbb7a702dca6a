"""The pieces that the C++ signatures of vector instructions share."""

from ascendkit.isa.signatures import cpp_text

UNARY_TAIL = "MASK, uint8_t repeatTime, const UnaryRepeatParams& repeatParams"
BINARY_TAIL = "MASK, uint8_t repeatTime, const BinaryRepeatParams& repeatParams"


def either_mask(declarations: str, length: str = "uint64_t") -> str:
    """The declarations twice: with a number of lanes for `MASK`, and with a bit for each lane."""
    return "\n".join(
        declarations.replace("MASK", mask) for mask in (f"{length} mask", "const uint64_t mask[2]")
    )


def camel(name: str) -> str:
    return name.title().replace("_", "")


cpp_text("""
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t MAX_REPEAT_TIMES = 255, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = 64, ONE_REPEAT_HALF_SIZE = 128;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8, ONE_BLK_HALF_NUM = 16;
""")
