"""Why each kind of advice helps. A report carries this, so that it needs no manual beside it."""

EXPLANATIONS = {
    "double-buffering": (
        "Each pipe runs by itself, but with one buffer a load cannot start until the work on the "
        "tile before has ended. With two, the next tile arrives while this one is worked on, and "
        "the time falls towards that of the slower pipe. Halve the tiles if both do not fit."
    ),
    "idle-cores": (
        "One core can use only a small part of the chip's arithmetic and of its bandwidth to GM. "
        "Give each core its own stretch of the data, found from its block index."
    ),
    "uneven-cores": (
        "A launch ends with its slowest core. Spread the remainder over the cores, one piece each, "
        "so that no core gets all of it."
    ),
    "small-copies": (
        "Every copy pays a fixed time before its first byte arrives, and GM serves whole "
        "requests however few of their bytes are wanted. Long copies of long runs spread both "
        "costs."
    ),
    "unaligned-copies": (
        "GM is read and written in aligned requests. A run that starts between two of them needs "
        "one request more, which matters most when the runs are short."
    ),
    "scalar-access": (
        "The Scalar unit moves one element at a time, and issues nothing else meanwhile. One "
        "vector repeat handles 256 bytes, and runs beside the other pipes."
    ),
    "bank-conflict": (
        "UB is divided into banks, and a group of banks serves few blocks in a cycle. Operands "
        "that lie a whole number of bank rows apart compete in every repeat. A few blocks of "
        "padding between them move one to another group."
    ),
}
