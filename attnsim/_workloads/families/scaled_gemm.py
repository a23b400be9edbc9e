"""The `scaled_gemm` family."""

from collections.abc import Iterator
from typing import ClassVar

from attnsim._workloads.spec.arrays import Array, Inputs, Tensors, np
from attnsim._workloads.spec.codec import decode
from attnsim._workloads.spec.document import BadKey
from attnsim._workloads.spec.draw import SIGMAS, Draw
from attnsim._workloads.spec.formats import FLOAT32, Format, FormatName
from attnsim._workloads.spec.workload import Mistake, Size, Tensor, Work, Workload


class GemmMistake(Mistake):
    """A mistake in the blocks' scales."""

    FIRST_SCALE = "the first block's scales serve the whole row"
    NO_X_SCALE = "the scales of x are left out"
    NO_W_SCALE = "the scales of w are left out"


class ScaledGemm(Workload):
    """`y = x w^T`, where each block of a row of x or w has a float32 scale of its own."""

    cases: ClassVar = {
        "typical": None,
        "every_code": None,
        "small_codes": "The smallest codes go wrong: check how subnormal numbers are decoded.",
        "zero_token": None,
        "outliers": None,
    }

    format: FormatName = "float8_e4m3fn"
    output_format: FormatName | None = "float16"
    m: Size
    n: Size
    k: Size
    block_size: Size = 128

    def check(self) -> None:
        if self.k % self.block_size:
            message = f"`k` ({self.k}) is not a multiple of `block_size` ({self.block_size})."
            raise BadKey("k", message)

    def sizes(self) -> dict[str, int]:
        return {"m": self.m, "n": self.n, "k": self.k, "block_size": self.block_size}

    def tensors(self) -> tuple[Tensor, ...]:
        blocks = self.k // self.block_size
        return (
            Tensor("x", ("m", "k"), (self.m, self.k), self.data_format),
            Tensor("xs", ("m", "block"), (self.m, blocks), FLOAT32, holds="scale"),
            Tensor("w", ("n", "k"), (self.n, self.k), self.data_format),
            Tensor("ws", ("n", "block"), (self.n, blocks), FLOAT32, holds="scale"),
            Tensor("y", ("m", "n"), (self.m, self.n), self.result_format, "output"),
        )

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        return Work(2 * self.m * self.n * self.k, sum(self._bytes(formats).values()))

    def golden(self, inputs: Tensors, mistake: Mistake | None = None) -> dict[str, Array]:
        def scaled(name: str, forgotten: Mistake) -> Array:
            scales = inputs[f"{name}s"].astype(np.float64)
            if mistake is forgotten:
                scales[:] = 1
            elif mistake is GemmMistake.FIRST_SCALE:
                scales[:] = scales[:, :1]
            return np.asarray(inputs[name] * scales.repeat(self.block_size, axis=1))

        return {"y": scaled("x", GemmMistake.NO_X_SCALE) @ scaled("w", GemmMistake.NO_W_SCALE).T}

    def mistakes(self) -> Iterator[Mistake]:
        yield from GemmMistake

    def stimulus(self, case: str, draw: Draw) -> list[Inputs]:
        inputs: Inputs = {}
        for name in "xw":
            format, limit = draw.formats[name], min(draw.ranges[name], 448.0)
            values = draw.normal(name, limit / SIGMAS)
            if case in ("every_code", "small_codes") and (
                format.bits == 8 or format.family == "fp8"
            ):
                numbers = decode(np.arange(2**format.bits, dtype=np.uint8), format)
                numbers = numbers[np.abs(numbers) <= limit]
                if case == "small_codes":  # in FP8, the subnormals and their neighbours
                    numbers = numbers[np.argsort(np.abs(numbers))[:20]]
                values = draw.rng.choice(numbers, values.shape)
            # Scales that leave y near 1, well inside float16.
            unit = 1 / (float(np.sqrt(np.mean(np.square(values)))) * self.k**0.25)
            scales = draw.uniform(f"{name}s", unit / 4, unit * 2)
            if case == "outliers":
                scales.flat[draw.rng.integers(scales.size)] *= 16
            elif case == "zero_token":
                values[len(values) // 2] = 0
            inputs |= {name: values, f"{name}s": scales}
        return [inputs]
