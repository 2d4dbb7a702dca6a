"""The strategy by which a matrix product is cut up, from L2 down to L0.

These functions serve the host and the device alike: `ascendkit.blocks` passes them to `asc.jit`.
So they keep to what the kernel language has, call nothing, and stay within int32.
"""

WIDEST_TILE = 256
"""One row of a tile then fills the smallest bias table, and a 16-bit one fills a 512-byte line."""
NARROWEST_SPLIT = 64
"""Halving a side below this would cost more in start-up than another core gives back."""
SHALLOW_BYTES = 512
"""A product no deeper than this takes about as long to write out as to compute."""
STRIP_TILES = 4
"""The width of a strip. The cores then work on a nearly square patch of C at any moment."""


def choose_tile(
    m: int, n: int, k: int, itemsize: int, cores: int, accumulators: int
) -> tuple[int, int]:
    """(tile_m, tile_n): as large and as square as L0C allows, which moves the fewest bytes."""
    unit = 32 if itemsize == 1 else 16
    # With half of L0C, one tile is written out while the next is computed.
    room = accumulators // 2 if k <= SHALLOW_BYTES // itemsize else accumulators
    widest = WIDEST_TILE if room >= WIDEST_TILE * WIDEST_TILE // 2 else WIDEST_TILE // 2
    tile_n = (n + unit - 1) // unit * unit if n < widest else widest
    tallest = WIDEST_TILE if room // tile_n >= WIDEST_TILE else WIDEST_TILE // 2
    tile_m = (m + unit - 1) // unit * unit if m < tallest else tallest
    for _ in range(4):
        # Halve the longer side for as long as that puts idle cores to work.
        longer = tile_m if tile_m > tile_n else tile_n
        half = (longer // 2 + unit - 1) // unit * unit
        next_m = half if tile_m > tile_n else tile_m
        next_n = tile_n if tile_m > tile_n else half
        tiles = ((m + next_m - 1) // next_m) * ((n + next_n - 1) // next_n)
        if half >= NARROWEST_SPLIT and tiles <= cores:
            tile_m = next_m
            tile_n = next_n
    return tile_m, tile_n


def choose_depths(
    tile_m: int, tile_n: int, itemsize: int, l0_bytes: int, l1_bytes: int
) -> tuple[int, int]:
    """(tile_k, chunk_k): how much of K fills one buffer of L0, and one of L1."""
    longer = tile_m if tile_m > tile_n else tile_n
    # Powers of two keep every chunk on the grid of GM's lines.
    tile_k = 512 // itemsize
    for _ in range(4):
        if longer * tile_k * itemsize > l0_bytes:
            tile_k = tile_k // 2
    steps = 4 if (tile_m + tile_n) * 4 * tile_k * itemsize <= l1_bytes else 2
    return tile_k, steps * tile_k


def choose_panel(m: int, k: int, itemsize: int, tile_m: int, l2_bytes: int) -> int:
    """panel_m: the rows of A that stay in L2 while B streams past. They get half of it."""
    rows = (m + tile_m - 1) // tile_m
    fitting = l2_bytes // 2 // itemsize // tile_m // k
    most = fitting if fitting > 1 else 1
    panels = (rows + most - 1) // most
    return (rows + panels - 1) // panels * tile_m


def place_tile(
    index: int, m: int, n: int, tile_m: int, tile_n: int, panel_m: int
) -> tuple[int, int, int, int]:
    """(top, left, rows, columns) of tile `index`: panel by panel, strip by strip, row by row."""
    across = (n + tile_n - 1) // tile_n
    per_panel = panel_m // tile_m * across
    panel_top = index // per_panel * panel_m
    down = ((panel_m if panel_m < m - panel_top else m - panel_top) + tile_m - 1) // tile_m
    in_panel = index % per_panel
    strip_left = in_panel // (down * STRIP_TILES) * STRIP_TILES
    in_strip = in_panel % (down * STRIP_TILES)
    width = STRIP_TILES if across - strip_left > STRIP_TILES else across - strip_left
    top = panel_top + in_strip // width * tile_m
    left = (strip_left + in_strip % width) * tile_n
    rows = tile_m if tile_m < m - top else m - top
    columns = tile_n if tile_n < n - left else n - left
    return top, left, rows, columns
