"""What a register, a field and a window are. `register_map` lists those of a core."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate

import numpy as np

from ...model.numbers.formats import Format


class Access(StrEnum):
    """What a field does. The register file builds its logic from this."""

    CONSTANT = "constant"
    READ = "read"
    READ_WRITE = "read-write"
    COMMAND = "command"  # writing 1 acts, and it reads as 0
    CLEAR = "clear"  # the core sets it, and writing 1 clears it
    PUSH = "push"  # each write adds a word to a queue, and it reads as 0
    POP = "pop"  # each read takes a word from a queue


@dataclass(frozen=True)
class Field:
    """`reset` is the value after reset, and for ever in a constant. `choices` name the values from 0."""

    name: str
    access: Access
    width: int
    meaning: str
    reset: int = 0
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Register:
    """32 bits, with its fields packed from bit 0. They all have one kind of access."""

    offset: int
    name: str
    fields: tuple[Field, ...]

    @property
    def access(self) -> Access:
        (access,) = {field.access for field in self.fields}
        return access

    @property
    def writable(self) -> bool:
        return self.access not in (Access.CONSTANT, Access.READ, Access.POP)

    @property
    def shifts(self) -> dict[str, int]:
        starts = accumulate((field.width for field in self.fields), initial=0)
        return {field.name: start for field, start in zip(self.fields, starts, strict=False)}

    @property
    def is_word(self) -> bool:
        return len(self.fields) == 1 and self.fields[0].width == 32

    def pack(self, **values: int) -> int:
        return sum(value << self.shifts[name] for name, value in values.items())

    def unpack(self, word: int) -> dict[str, int]:
        return {field.name: word >> self.shifts[field.name] & (1 << field.width) - 1 for field in self.fields}

    @property
    def reset(self) -> int:
        return self.pack(**{field.name: field.reset for field in self.fields})


@dataclass(frozen=True)
class Window:
    """`count` signed values for each of `planes`, of `words` words each, low word first.

    Writing the last word stores a value.
    """

    name: str
    count: int
    format: Format
    writable: bool
    meaning: str
    offset: int = 0
    planes: int = 1

    @property
    def access(self) -> Access:
        return Access.READ_WRITE if self.writable else Access.READ

    @property
    def words(self) -> int:
        return 1 << ((self.format.width - 1) // 32).bit_length()

    @property
    def stride(self) -> int:
        """Bytes from one plane to the next. A power of two, like `size`, so that address bits select it."""
        return 4 * self.words << (self.count - 1).bit_length()

    @property
    def size(self) -> int:
        return self.stride << (self.planes - 1).bit_length()

    def address(self, index: int, word: int = 0, plane: int = 0) -> int:
        return self.offset + plane * self.stride + 4 * (index * self.words + word)

    def addresses(self, count: int | None = None) -> np.ndarray:
        """Of every word, in order, of the first `count` values of each plane."""
        words = 4 * np.arange((self.count if count is None else count) * self.words)
        return (self.offset + self.stride * np.arange(self.planes)[:, None] + words).ravel()

    def holds(self, address: int) -> bool:
        plane, rest = divmod(address - self.offset, self.stride)
        return 0 <= plane < self.planes and rest < 4 * self.words * self.count
