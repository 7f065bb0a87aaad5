"""The layers of the three Inception networks, as data."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    """A convolution, or without a `depth` a pool. Its name tells its kind and, last, its window."""

    name: str
    depth: int = 0
    stride: int = 1
    padding: str = "SAME"
    stddev: float | None = None
    window: str = ""
    """For the few whose names tell it wrongly."""


Branch = list[Step | tuple[Step, Step]]
"""Steps in turn. Those of a pair run side by side, and are joined."""

Plan = dict[str, Step | list[Branch]]
"""Each end point in turn: a step, or branches that are joined."""


def _chain(windows: str, *depths: int, **options: Any) -> Branch:
    """Convolutions with the usual names."""
    steps = zip("abcde", windows.split(), depths, strict=False)
    return [Step(f"Conv2d_0{letter}_{window}", depth, **options) for letter, window, depth in steps]


def _pooled(kind: str, depth: int, **options: Any) -> Branch:
    return [Step(f"{kind}Pool_0a_3x3"), Step("Conv2d_0b_1x1", depth, **options)]


def _named(*steps: Step) -> Plan:
    return {step.name: step for step in steps}


def _mixed_v1(a: int, b: int, c: int, d: int, e: int, f: int, letter: str = "b") -> list[Branch]:
    third: Branch = [*_chain("1x1", d), Step(f"Conv2d_0{letter}_3x3", e)]
    return [_chain("1x1", a), _chain("1x1 3x3", b, c), third, _pooled("Max", f)]


V1: Plan = {
    **_named(Step("Conv2d_1a_7x7", 64, 2), Step("MaxPool_2a_3x3", stride=2)),
    **_named(Step("Conv2d_2b_1x1", 64), Step("Conv2d_2c_3x3", 192)),
    **_named(Step("MaxPool_3a_3x3", stride=2)),
    "Mixed_3b": _mixed_v1(64, 96, 128, 16, 32, 32),
    "Mixed_3c": _mixed_v1(128, 128, 192, 32, 96, 64),
    **_named(Step("MaxPool_4a_3x3", stride=2)),
    "Mixed_4b": _mixed_v1(192, 96, 208, 16, 48, 64),
    "Mixed_4c": _mixed_v1(160, 112, 224, 24, 64, 64),
    "Mixed_4d": _mixed_v1(128, 128, 256, 24, 64, 64),
    "Mixed_4e": _mixed_v1(112, 144, 288, 32, 64, 64),
    "Mixed_4f": _mixed_v1(256, 160, 320, 32, 128, 128),
    **_named(Step("MaxPool_5a_2x2", stride=2)),
    "Mixed_5b": _mixed_v1(256, 160, 320, 32, 128, 128, "a"),
    "Mixed_5c": _mixed_v1(384, 192, 384, 48, 128, 128),
}


def _narrowed(narrow: int, *depths: int) -> Branch:
    """A narrow convolution that starts from wider weights, and then one or two of 3 by 3."""
    return [*_chain("1x1", narrow, stddev=0.09), *_chain("1x1 3x3 3x3", 0, *depths)[1:]]


def _mixed_v2(a: int, b: int, c: int, d: int, e: int, f: int, pool: str = "Avg") -> list[Branch]:
    return [_chain("1x1", a), _narrowed(b, c), _narrowed(d, e, e), _pooled(pool, f, stddev=0.1)]


def _halving_v2(a: int, b: int, c: int, d: int) -> list[Branch]:
    return [
        [*_narrowed(a), Step("Conv2d_1a_3x3", b, 2)],
        [*_narrowed(c, d), Step("Conv2d_1a_3x3", d, 2)],
        [Step("MaxPool_1a_3x3", stride=2)],
    ]


V2: Plan = {
    **_named(Step("Conv2d_1a_7x7", 64, 2, stddev=1.0), Step("MaxPool_2a_3x3", stride=2)),
    **_named(Step("Conv2d_2b_1x1", 64, stddev=0.1), Step("Conv2d_2c_3x3", 192)),
    **_named(Step("MaxPool_3a_3x3", stride=2)),
    "Mixed_3b": _mixed_v2(64, 64, 64, 64, 96, 32),
    "Mixed_3c": _mixed_v2(64, 64, 96, 64, 96, 64),
    "Mixed_4a": _halving_v2(128, 160, 64, 96),
    "Mixed_4b": _mixed_v2(224, 64, 96, 96, 128, 128),
    "Mixed_4c": _mixed_v2(192, 96, 128, 96, 128, 128),
    "Mixed_4d": _mixed_v2(160, 128, 160, 128, 160, 96),
    "Mixed_4e": _mixed_v2(96, 128, 192, 160, 192, 96),
    "Mixed_5a": _halving_v2(128, 192, 192, 256),
    "Mixed_5b": _mixed_v2(352, 192, 320, 160, 224, 128),
    "Mixed_5c": _mixed_v2(352, 192, 320, 192, 224, 128, "Max"),
}


def _mixed_5(pooled: int, second: Branch | None = None) -> list[Branch]:
    second = second or _chain("1x1 5x5", 48, 64)
    return [_chain("1x1", 64), second, _chain("1x1 3x3 3x3", 64, 96, 96), _pooled("Avg", pooled)]


def _mixed_6(inner: int) -> list[Branch]:
    return [
        _chain("1x1", 192),
        _chain("1x1 1x7 7x1", inner, inner, 192),
        _chain("1x1 7x1 1x7 7x1 1x7", inner, inner, inner, inner, 192),
        _pooled("Avg", 192),
    ]


def _mixed_7(letter: str) -> list[Branch]:
    def pair(wide: str, tall: str) -> tuple[Step, Step]:
        return Step(f"Conv2d_0{wide}_1x3", 384), Step(f"Conv2d_0{tall}_3x1", 384)

    return [
        _chain("1x1", 320),
        [*_chain("1x1", 384), pair("b", letter)],
        [*_chain("1x1 3x3", 448, 384), pair("c", "d")],
        _pooled("Avg", 192),
    ]


def _halving(name: str, depth: int = 0) -> Step:
    return Step(name, depth, 2, "VALID", window="3x3")


V3: Plan = {
    **_named(_halving("Conv2d_1a_3x3", 32), Step("Conv2d_2a_3x3", 32, padding="VALID")),
    **_named(Step("Conv2d_2b_3x3", 64), _halving("MaxPool_3a_3x3")),
    **_named(
        Step("Conv2d_3b_1x1", 80, padding="VALID"), Step("Conv2d_4a_3x3", 192, padding="VALID")
    ),
    **_named(_halving("MaxPool_5a_3x3")),
    "Mixed_5b": _mixed_5(32),
    "Mixed_5c": _mixed_5(64, [Step("Conv2d_0b_1x1", 48), Step("Conv_1_0c_5x5", 64)]),
    "Mixed_5d": _mixed_5(64),
    "Mixed_6a": [
        [_halving("Conv2d_1a_1x1", 384)],
        [*_chain("1x1 3x3", 64, 96), _halving("Conv2d_1a_1x1", 96)],
        [_halving("MaxPool_1a_3x3")],
    ],
    "Mixed_6b": _mixed_6(128),
    "Mixed_6c": _mixed_6(160),
    "Mixed_6d": _mixed_6(160),
    "Mixed_6e": _mixed_6(192),
    "Mixed_7a": [
        [*_chain("1x1", 192), _halving("Conv2d_1a_3x3", 320)],
        [*_chain("1x1 1x7 7x1", 192, 192, 192), _halving("Conv2d_1a_3x3", 192)],
        [_halving("MaxPool_1a_3x3")],
    ],
    "Mixed_7b": _mixed_7("b"),
    "Mixed_7c": _mixed_7("c"),
}
