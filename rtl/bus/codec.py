"""Rows and results as bytes and words. The ports, the stimulus, the drivers and the datasheet share this."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from amaranth import Cat, Const, Value

from ..core import Core

# A result's first word.
MISTAKE_BIT, PREDICTION_BIT, UPDATED_BIT, ROW_SHIFT = 0, 1, 2, 8


class Results(NamedTuple):
    """One entry for each result, or one value for all. `classes` is 0 where there are only two."""

    scores: Any
    mistakes: Any
    updated: Any
    rows: Any = 0
    classes: Any = 0


@dataclass(frozen=True)
class Codec:
    """A result is flags, the score, and any class number. A row has two layouts.

    *Padded*, for the registers and with `stream_bits`: all its codes, a label byte, and spare bytes up to a
    whole word. Otherwise each beat is its lanes and then a label byte.
    """

    core: Core

    @property
    def field_bytes(self) -> int:
        """Bytes of one feature: those of a C integer type."""
        return next(size for size in (1, 2, 4, 8) if 8 * size >= self.core.config.input_format.width)

    @property
    def label_byte(self) -> int:
        """Where the label stands in a padded row."""
        return self.core.config.features * self.field_bytes

    def padded_words(self, word_bytes: int) -> int:
        return self.label_byte // word_bytes + 1

    @property
    def row_words(self) -> int:
        """Writes to the ROW register that make a row."""
        return self.padded_words(4)

    @property
    def beat_bytes(self) -> int:
        """The width of `s_axis_tdata`."""
        bits = self.core.stream_bits
        return bits // 8 if bits else self.core.lanes * self.field_bytes + 1

    @property
    def row_beats(self) -> int:
        """Beats of `s_axis` that make a row."""
        return self.padded_words(self.beat_bytes) if self.core.stream_bits else self.core.beats

    @property
    def beat_words(self) -> int:
        return -(-self.beat_bytes // 4)

    @property
    def score_words(self) -> int:
        return -(-self.core.config.score_format.width // 32)

    @property
    def has_class(self) -> bool:
        return self.core.config.planes > 1

    @property
    def result_words(self) -> int:
        return 1 + self.score_words + self.has_class

    @property
    def result_beat_words(self) -> int:
        """The width of `m_axis_tdata`."""
        return self.core.stream_bits // 32 if self.core.stream_bits else self.result_words

    @property
    def result_beats(self) -> int:
        return -(-self.result_words // self.result_beat_words)

    def label_of(self, byte: Value) -> Value:
        """In hardware, the class number that a label byte means. Of two, both 0 and -1 are negative."""
        return byte if self.has_class else byte.any() & ~byte[-1]

    def result_bits(self, result: Any) -> Value:
        """In hardware, what `pack_results` does."""
        is_positive, score_bits = ~result.score[-1], 32 * self.score_words
        flags = result.mistake << MISTAKE_BIT | is_positive << PREDICTION_BIT | result.updated << UPDATED_BIT
        head = Cat(flags, Const(0, ROW_SHIFT - len(flags)), result.row, Const(0, 32))[:32]
        return Cat(head, Cat(result.score, result.score[-1].replicate(32))[:score_bits], result.plane)

    def pack_padded(
        self, codes: np.ndarray, labels: np.ndarray, word_bytes: int, spare: int = 0
    ) -> np.ndarray:
        """The bytes of each word of each padded row. Bytes past the label hold `spare`."""
        rows, words = len(labels), self.padded_words(word_bytes)
        packed = np.full((rows, words * word_bytes), spare & 0xFF, np.uint8)
        packed[:, : self.label_byte] = np.ascontiguousarray(codes, f"<i{self.field_bytes}").view(np.uint8)
        packed[:, self.label_byte] = labels.astype(np.uint8)
        return packed.reshape(rows, words, word_bytes)

    def pack_words(self, codes: np.ndarray, labels: np.ndarray, spare: int = 0) -> np.ndarray:
        """The words of each row, as the ROW register takes them."""
        return self.pack_padded(codes, labels, 4, spare).view("<u4")[:, :, 0]

    def pack_rows(self, codes: np.ndarray, labels: np.ndarray, spare: int = 0) -> np.ndarray:
        """The bytes of each beat of each row. Lanes past the last feature hold `spare`."""
        if self.core.stream_bits:
            return self.pack_padded(codes, labels, self.beat_bytes, spare)
        core, rows = self.core, len(labels)
        fields = np.full((rows, core.beats * core.lanes), spare, f"<i{self.field_bytes}")
        fields[:, : codes.shape[1]] = codes
        packed = np.empty((rows, core.beats, self.beat_bytes), np.uint8)
        packed[:, :, :-1] = fields.view(np.uint8).reshape(rows, core.beats, self.beat_bytes - 1)
        packed[:, :, -1] = labels.astype(np.uint8)[:, None]
        return packed

    def pack_results(self, results: Results) -> np.ndarray:
        """The words of each result."""
        scores, mistakes, updated, rows, classes = results
        words = np.empty((len(scores), self.result_words), np.uint32)
        flags = mistakes << MISTAKE_BIT | (scores >= 0) << PREDICTION_BIT | updated << UPDATED_BIT
        words[:, 0] = flags | rows << ROW_SHIFT
        words[:, 1 : 1 + self.score_words] = to_words(scores, self.score_words)
        if self.has_class:
            words[:, -1] = classes
        return words

    def unpack_results(self, words: np.ndarray) -> Results:
        head = words[:, 0].astype(np.int64)
        scores = np.array(from_words(words[:, 1 : 1 + self.score_words]), object)
        classes = words[:, -1].astype(np.int64) if self.has_class else np.zeros_like(head)
        return Results(scores, head >> MISTAKE_BIT & 1, head >> UPDATED_BIT & 1, head >> ROW_SHIFT, classes)

    def predictions(self, words: np.ndarray) -> np.ndarray:
        """The class number that each result names, where +1 is 1."""
        return words[:, -1] if self.has_class else words[:, 0] >> PREDICTION_BIT & 1


def to_words(values: Any, words: int) -> np.ndarray:
    """Signed integers of any size as rows of `words` words, the low word first."""
    values = np.asarray(values, None if isinstance(values, np.ndarray) else object)
    shifts = [32 * word if values.dtype == object else min(32 * word, 63) for word in range(words)]
    return np.stack([(values >> shift & 0xFFFFFFFF).astype(np.uint32) for shift in shifts], axis=1)


def from_words(words: np.ndarray) -> list[int]:
    """The signed integer that each row of words spells."""
    return [int.from_bytes(row.tobytes(), "little", signed=True) for row in words.astype("<u4")]
