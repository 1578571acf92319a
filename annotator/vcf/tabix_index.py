"""Reads a .tbi or .csi index, to learn which stretch of a BGZF file holds a position's rows."""

import struct
from pathlib import Path

from isal import igzip

TABIX_SHIFT, _TABIX_DEPTH = 14, 5
_COUNT, _CHUNK = struct.Struct("<i"), struct.Struct("<QQ")

# A start and a stop. Each is a block's place in the file, above 16 bits for a place in its text.
Chunk = tuple[int, int]


class TabixIndex:
    """Raises ValueError or struct.error if the file is no index (tabix and CSI specifications)."""

    def __init__(self, path: Path) -> None:
        self._data = data = igzip.decompress(path.read_bytes())
        is_csi = data.startswith(b"CSI\1")
        if is_csi:
            self._shift, self._depth, extra = struct.unpack_from("<3i", data, 4)
            settings, at = 16, 20 + extra
        elif data.startswith(b"TBI\1"):
            self._shift, self._depth, settings = TABIX_SHIFT, _TABIX_DEPTH, 8
        else:
            raise ValueError(f"{path} is not a tabix index")
        _, *self.columns, _, _, _, size = struct.unpack_from("<7i", data, settings)
        names = data[settings + 28 : settings + 28 + size].decode("latin-1").split("\0")[:-1]
        at = at if is_csi else settings + 28 + size
        # A bin is its number, in CSI an offset that we do not need, and then its chunks.
        head = struct.Struct("<I8xi" if is_csi else "<Ii")
        self._bins: dict[str, dict[int, int]] = {}  # where each bin's count of chunks lies
        for name in names:
            bins = self._bins[name] = {}
            (bin_count,), at = _COUNT.unpack_from(data, at), at + 4
            for _ in range(bin_count):
                number, count = head.unpack_from(data, at)
                bins[number] = at + head.size - 4
                at += head.size + _CHUNK.size * max(count, 0)
            if not is_csi:  # its linear index
                at += 4 + 8 * _COUNT.unpack_from(data, at)[0]

    @property
    def contigs(self) -> list[str]:
        return [*self._bins]

    def bin_of(self, contig: str, position: int) -> int | None:
        """Gives the narrowest bin around a position, which has all the rows of that one base.

        A bin with few rows is merged into its parent whole, so they are never spread over two.
        """
        for level in range(self._depth, -1, -1):
            first = (8**level - 1) // 7
            number = first + (position >> self._shift + 3 * (self._depth - level))
            if number <= 8 * first and number in self._bins[contig]:
                return number
        return None

    def chunks(self, contig: str, number: int) -> list[Chunk]:
        at = self._bins[contig][number]
        (count,) = _COUNT.unpack_from(self._data, at)
        return sorted(_CHUNK.iter_unpack(self._data[at + 4 : at + 4 + _CHUNK.size * count]))
