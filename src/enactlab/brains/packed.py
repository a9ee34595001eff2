"""Large arrays inside agent files: compressed text of a stated shape, which runs no code when it is read."""

import base64
import math
import zlib
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, model_validator

from enactlab.settings import Settings

MAX_BYTES = 500_000_000
Kind = Literal["<f4", "<f8", "<i4"]


class Packed(Settings):
    """An array as base64 of zlib of its bytes, column by column, since a column's values are alike."""

    dtype: Kind
    shape: tuple[NonNegativeInt, ...] = Field(max_length=4)
    data: str = Field(repr=False)

    @classmethod
    def of(cls, values: ArrayLike, dtype: Kind) -> "Packed":
        array = np.asarray(values, dtype)
        data = base64.b64encode(zlib.compress(array.tobytes("F"), 1)).decode()
        return cls.model_construct(dtype=dtype, shape=array.shape, data=data)

    def unpack(self) -> np.ndarray:
        size = math.prod(self.shape) * np.dtype(self.dtype).itemsize
        if size > MAX_BYTES:
            raise ValueError(f"an array of shape {self.shape} passes the limit of {MAX_BYTES // 10**6} MB.")
        reader = zlib.decompressobj()
        try:
            raw = reader.decompress(base64.b64decode(self.data, validate=True), size + 1)
        except (ValueError, zlib.error):
            raise ValueError("the array's data is damaged.") from None
        if len(raw) != size or not reader.eof:
            raise ValueError(f"the array's data is cut short, or doesn't have the shape {self.shape}.")
        return np.frombuffer(raw, self.dtype).reshape(self.shape, order="F")

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if not np.isfinite(self.unpack()).all():
            raise ValueError("the array holds a number that is not finite.")
        return self
