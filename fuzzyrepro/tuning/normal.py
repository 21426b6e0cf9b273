"""Normal random numbers by the ziggurat method of Marsaglia and Tsang (2000).

NumPy's generator uses the same method, but makes a call for each number's bits and then tosses a
coin for its sign. Without AVX-512 that is a branch, which the processor guesses wrong half the
time. CACS draws 12 million numbers in a run, so here both are avoided.
"""

import math

import numpy as np

from fuzzyrepro._jit import jit

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the tail must start for 256 layers to end at the bell's top


def _layers() -> tuple[np.ndarray, np.ndarray]:
    """The half widths and the floors of a stack of equally large rectangles over the bell."""
    floors = [0.0, math.exp(-0.5 * _TAIL**2)]
    area = _TAIL * floors[1] + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / floors[1], _TAIL]  # the lowest layer's overhang stands for the tail
    while len(widths) < _LAYERS:
        floors.append(floors[-1] + area / widths[-1])
        widths.append(math.sqrt(-2 * math.log(floors[-1])))
    return np.array([*widths, 0.0]), np.array([*floors, 1.0])


_WIDTH, _FLOOR = _layers()


@jit
def fill_normal(out: np.ndarray, rng: np.random.Generator) -> None:
    """Fill a vector with standard normal numbers: the x of random points under the bell."""
    state = np.uint64(rng.random() * 2.0**53)
    for m in range(len(out)):
        while True:
            state, bits = _split_mix(state)
            layer = np.uint8(bits)  # the lowest 8 bits pick a layer, the highest 53 a place in it
            x = (np.int64(bits) >> 11) * 2.0**-52 * _WIDTH[layer]
            if abs(x) < _WIDTH[layer + 1]:  # under the next layer, so under the bell: 98.5%
                break
            if layer == 0:
                x = math.copysign(_tail(rng), x)
                break
            y = _FLOOR[layer] + rng.random() * (_FLOOR[layer + 1] - _FLOOR[layer])
            if y < math.exp(-0.5 * x * x):
                break
        out[m] = x


@jit(forceinline=True)
def _split_mix(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits, by SplitMix64 of Steele, Lea and Flood (2014)."""
    z = state = state + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state, z ^ z >> np.uint64(31)


@jit
def _tail(rng: np.random.Generator) -> float:
    while True:
        excess = rng.standard_exponential() / _TAIL
        if 2.0 * rng.standard_exponential() > excess**2:
            return _TAIL + excess
