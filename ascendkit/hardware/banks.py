"""How the Unified Buffer is banked, from the vendor's guides to avoiding bank conflicts."""

from dataclasses import dataclass

from ascendkit.hardware.units import BLOCK_BYTES


@dataclass(frozen=True)
class Banks:
    """Successive 32-byte blocks lie in successive groups, and a group holds several banks."""

    groups: int
    bank_shift: int
    bank_mask: int
    """A block's bank within its group is `block >> bank_shift & bank_mask`."""
    reads_per_group: int
    """The reads that a group serves in one cycle, each from a bank of its own."""
    accesses_per_group: int
    """The reads and writes that it serves in one cycle. One at most is a write."""
    writes_slip: bool
    """Whether a write can lag a repeat behind, to keep off the banks that are being read."""

    @property
    def block_mask(self) -> int:
        """The bits of a block's number that decide its group and bank."""
        return self.groups - 1 | self.bank_mask << self.bank_shift

    def locate(self, address: int) -> tuple[int, int]:
        """The group that holds a byte of UB, and the bank within that group."""
        block = address // BLOCK_BYTES
        return block % self.groups, block >> self.bank_shift & self.bank_mask


BANKS_2201 = Banks(
    groups=16, bank_shift=11, bank_mask=3, reads_per_group=1, accesses_per_group=2, writes_slip=True
)
BANKS_3510 = Banks(
    groups=8, bank_shift=3, bank_mask=1, reads_per_group=2, accesses_per_group=2, writes_slip=False
)
