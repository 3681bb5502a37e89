"""The scipy.fft forms against SciPy itself. Compiling a plan takes a second, so many calls share each."""

import inspect
import itertools
import os

import numpy as np
import pytest
import scipy.fft
import scipy.signal

import weftfft
from samples import assert_same, noise

BASES = ["fft", "rfft", "dct", "dst"]
NAMES = [
    inverse + base + suffix
    for inverse, base, suffix in itertools.product(["", "i"], [*BASES, "hfft"], ["", "2", "n"])
    if suffix != "2" or "fft" in base
]
SEEDS = int(os.environ.get("WEFTFFT_TEST_SEEDS", 16))
SINGLE = [np.float32, np.float16, ">f4"]
DOUBLE = [np.float64, ">f8", np.int16, np.uint8, np.int64, bool]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def outcome(function, x, arguments):
    try:
        return function(x, **arguments)
    except Exception as error:
        return type(error)


def compare(name, x, **arguments):
    before = np.array(x)
    expected = outcome(getattr(scipy.fft, name), before.copy(), arguments)
    found = outcome(getattr(weftfft, name), x, arguments)
    case = f"{name}({before.shape} {before.dtype}, {arguments})"
    if isinstance(expected, type) or isinstance(found, type):
        assert found is expected, case
        return False
    assert type(found) is np.ndarray, case
    try:
        assert_same(found, expected)
    except AssertionError as error:
        raise AssertionError(case) from error
    np.testing.assert_array_equal(x, before, err_msg=case)
    return True


def disguise(rng, x):
    """The same values in another place."""
    way = rng.integers(6)
    if way == 0:
        return np.asfortranarray(x)
    if way == 1:
        return np.flip(np.flip(x).copy())
    if way == 2:
        return np.repeat(x, 2, axis=-1)[..., ::2]
    if way == 3:
        return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    return x


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_those_of_scipy(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        return [(each.name, each.kind, each.default) for each in signature.parameters.values()]

    assert parameters(weftfft) == parameters(scipy.fft)


@pytest.mark.parametrize(
    ("seed", "is_hermitian"), [(seed, False) for seed in range(SEEDS)] + [(1, True), (5, True)]
)
def test_random_calls(seed, is_hermitian):
    rng = np.random.default_rng(seed)
    base, kind = BASES[seed % 4], {"type": seed // 4 % 4 + 1} if seed % 4 > 1 else {}
    lengths = rng.integers(2, 14, rng.integers(1, 5))
    axes = rng.permutation(len(lengths))[: rng.integers(1, 4)]
    is_double, is_complex, is_ortho = rng.integers(2, size=3)
    is_complex = is_complex and not (kind and seed % 3)

    for _ in range(25):
        inverse = pick(rng, ["", "i"])
        shape, sizes = lengths.copy(), lengths[axes]
        if base == "rfft" and inverse:
            shape[axes[-1]] = shape[axes[-1]] // 2 + 1
        elif not kind or rng.integers(2):
            # The order of the axes matters only for which of them is halved.
            order = [*rng.permutation(len(axes) - 1), len(axes) - 1]
            axes, sizes = axes[order], sizes[order]
        arguments = {**kind, "overwrite_x": bool(rng.integers(2)), "workers": pick(rng, [None, 1, -1])}
        if rng.integers(2):
            shape[axes] = np.maximum(shape[axes] + rng.integers(-3, 4, len(axes)), 0)
            given = [
                -1 if n == shape[a] and rng.integers(2) else int(n) for a, n in zip(axes, sizes, strict=True)
            ]
        else:
            given = sizes.tolist() if base == "rfft" and inverse and sizes[-1] % 2 else None
        named = [int(axis - len(shape) * rng.integers(2)) for axis in axes]

        suffix = pick(rng, ["n", {1: "", 2: "n" if kind else "2"}.get(len(axes), "n")])
        if suffix:
            arguments |= {"s": given and pick(rng, [tuple, list, np.array])(given), "axes": named}
        else:
            arguments |= {"n": given and int(sizes[0]), "axis": named[0]}
        arguments["norm"] = "ortho" if is_ortho else pick(rng, [None, "backward", "forward"])
        if kind and rng.integers(2):
            arguments["orthogonalize"] = bool(is_ortho)
            arguments["norm"] = arguments["norm"] if is_complex else pick(rng, [None, "ortho", "forward"])

        dtype = pick(rng, DOUBLE if is_double else SINGLE)
        if is_complex if kind else (base == "fft" or inverse) and rng.integers(4):
            dtype = np.complex128 if is_double else np.complex64
        # The real side of hfft is its result.
        name = ("hfft" if inverse else "ihfft") if is_hermitian else inverse + base
        assert compare(name + suffix, disguise(rng, noise(shape, dtype, rng)), **arguments)


def test_wild_arguments_on_empty_arrays():
    """An empty batch needs no plan, so this can try thousands of shapes, types and mistakes."""
    rng = np.random.default_rng(0)
    numbers = [-5, -3, -2, -1, -1, 0, 1, 1, 2, 2, 3]

    def several():
        return pick(
            rng, [None, None, pick(rng, numbers), *[rng.choice(numbers, k).tolist() for k in range(4)]]
        )

    accepted = 0
    for _ in range(4000):
        name = pick(rng, NAMES)
        x = noise((0, *rng.integers(0, 4, rng.integers(0, 4))), pick(rng, [*SINGLE, *DOUBLE, "F", "D"]))
        arguments = {"norm": pick(rng, [None, "ortho", "forward"])}
        if name[-1] in "2n":
            arguments |= {"s": several(), "axes": several()}
            named = np.ravel(
                range(-np.size(arguments["s"]), 0) if arguments["axes"] is None else arguments["axes"]
            )
        else:
            arguments |= {"n": pick(rng, [None, *numbers]), "axis": pick(rng, numbers)}
            named = np.ravel(arguments["axis"])
        # Padding the first axis would leave something to transform.
        if np.all(named % x.ndim != 0) or arguments.get("s", arguments.get("n")) is None:
            accepted += compare(name, x, **arguments)
    assert accepted > 300


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fft", {"norm": "none"}),
        ("fft", {"n": 4.0}),
        ("fft", {"axis": 1.0}),
        ("fft", {"workers": 0}),
        ("fft", {"workers": -10_000}),
        ("fft", {"plan": object()}),
        ("fftn", {"s": (4.0, 4)}),
        ("fftn", {"axes": "ab"}),
        ("fftn", {"axes": (1, -1)}),
        ("rfftn", {"axes": ()}),
        ("dct", {"type": 5}),
        ("dct", {"type": 2.0}),
        ("idstn", {"type": 0}),
        ("dct", {"type": 1, "n": 1}),
    ],
)
def test_mistakes_raise_what_scipy_raises(name, arguments):
    assert not compare(name, np.ones((4, 4)), **arguments)


def test_lists_scalars_and_single_points():
    assert compare("fft", [1, 2, 3])
    assert compare("fft", [5.0], n=3)
    assert compare("fftn", 2.5)
    assert not compare("fft", 2.5)
    assert compare("irfftn", noise((3, 1), "D"))
    assert compare("irfft", noise((3, 1), "D"), n=1)
    x = noise(3, "f")
    assert weftfft.dctn(x, axes=()) is x


def test_orthogonalize_has_no_effect_on_complex_input():
    assert compare("dct", noise(4, "F"), orthogonalize=True)


def test_long_double_is_refused():
    with pytest.raises(NotImplementedError, match="long double"):
        weftfft.fft(np.ones(4, np.longdouble))


def test_batch_axes_are_merged(cache):
    assert compare("fft", noise((2,) * 10 + (3,), "F"))
    assert compare("fft", noise((1024, 1, 3), "F"))
    assert len(cache) == 1


def test_more_axes_than_a_plan_takes():
    x = noise((2,) * 9, "f")
    assert compare("rfftn", x, axes=(7, 5, 3, 1))
    assert compare("irfftn", scipy.fft.rfftn(x, axes=(7, 5, 3, 1)), axes=(7, 5, 3, 1))


def test_scipy_backend_runs_existing_code(cache):
    a, b = noise(20, "d"), noise(13, "d", 1)
    with scipy.fft.set_backend(weftfft.scipy_backend, only=True):
        assert_same(scipy.signal.fftconvolve(a, b), np.convolve(a, b))
    assert len(cache) == 1


def test_scipy_backend_leaves_the_rest_to_scipy(cache):
    x = np.arange(4, dtype=np.longdouble)
    expected = scipy.fft.fft(x)
    with scipy.fft.set_backend(weftfft.scipy_backend):
        np.testing.assert_array_equal(scipy.fft.fft(x), expected)
        with pytest.raises(ValueError, match="'unit' is none of"):
            scipy.fft.fft([1.0], norm="unit")
    assert len(cache) == 0
