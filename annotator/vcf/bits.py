"""Scans text with bit operations on 64-bit words, which spares a loop over its bytes."""

from collections.abc import Iterator

import numpy as np

from annotator.support.arrays import Array

_ONE = np.uint64(1)
_EACH_BYTE = np.uint64(0x0101010101010101)
_SLICE = 1 << 20  # compared at a time, to stay in the processor's cache
NOT_A_NUMBER = -(10**9)


def unaligned_words(text: Array) -> Array:
    """Gives a view whose item i holds the eight bytes from i on, the first of them lowest."""
    return np.ndarray(len(text) - 7, "<u8", text.data, 0, (1,))


def read_digits(words: Array, lengths: Array) -> Array:
    """Reads the first `lengths` bytes of each word as a decimal number, or gives NOT_A_NUMBER.

    This is SWAR parsing: neighbouring digits are joined into pairs, then fours, then all eight.
    """
    unused_bits = (64 - 8 * lengths).astype(np.uint64)
    digits = (words ^ _EACH_BYTE * ord("0")) << unused_bits
    # Adding 0x76 carries into a byte's top bit just when the byte is over 9.
    wrong = ((digits + _EACH_BYTE * 0x76) | digits) & (_EACH_BYTE * 0x80) != 0
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        digits = (digits * 10 ** (bits // 8) + (digits >> bits)) & mask
    return np.where(wrong, NOT_A_NUMBER, digits.view(np.int64))


def _lowest_bit(words: Array) -> Array:
    """Gives the place of each word's lowest set bit, by counting the zeros below it."""
    return np.bitwise_count(~words & (words - _ONE))


def bitmaps(text: Array, characters: bytes) -> Array:
    """Gives a bitmap for each character, with a bit a byte, of a text that ends in PADDING."""
    bits = np.full((len(characters), (len(text) // 64 + 1) * 8), 0xFF, np.uint8)
    text = text[: len(text) // 8 * 8]
    for start in range(0, len(text), _SLICE):
        part = text[start : start + _SLICE]
        for row, character in zip(bits, characters, strict=True):
            # NumPy's `==` often misses its vector instructions, and then takes three times as long.
            others = np.packbits(part ^ character, bitorder="little")
            row[start // 8 : start // 8 + len(others)] = others
    return np.invert(bits, bits).view("<u8")


def set_bits(bitmap: Array) -> Array:
    """Gives the places of a bitmap's set bits, in order."""
    places = np.flatnonzero(bitmap != 0)
    words, found = bitmap[places], [places[:0]]
    while len(words):
        found.append(places * 64 + _lowest_bit(words))
        words &= words - _ONE  # clears the lowest set bit
        places, words = places[words != 0], words[words != 0]
    return np.sort(np.concatenate(found), kind="stable")


class Tabs:
    """Counts and finds tabs at a cost per line, however many samples the line has."""

    def __init__(self, bitmap: Array) -> None:
        self._bitmap = bitmap
        self._totals = np.cumsum(np.bitwise_count(bitmap), dtype=np.int32)

    def _from(self, places: Array) -> tuple[Array, Array]:
        """Gives each place's word, and that word's bits from the place on."""
        words = places >> 6
        return words, self._bitmap[words] >> (places & 63).astype(np.uint64)

    def before(self, places: Array) -> Array:
        """Counts the tabs before each place."""
        words, bits = self._from(places)
        return self._totals[words] - np.bitwise_count(bits)

    def next(self, places: Array) -> Array:
        """Finds the first tab at or after each place. There must be one."""
        words, bits = self._from(places)
        found = places + _lowest_bit(bits)
        (far,) = (bits == 0).nonzero()
        words = words[far] + 1
        empty = self._bitmap[words] == 0
        words[empty] = self._totals.searchsorted(self._totals[words[empty]], "right")
        found[far] = words * 64 + _lowest_bit(self._bitmap[words])
        return found

    def following(self, places: Array, count: int) -> Iterator[Array]:
        """Finds the first `count` tabs from each place on. Most lie within one word of it."""
        words = unaligned_words(self._bitmap.view(np.uint8))[places >> 3]
        bits = words >> (places & 7).astype(np.uint64)
        (far,) = (np.bitwise_count(bits) < count).nonzero()
        far_tabs = places[far] - 1
        for _ in range(count):
            found = places + _lowest_bit(bits)
            found[far] = far_tabs = self.next(far_tabs + 1)
            yield found
            bits &= bits - _ONE
