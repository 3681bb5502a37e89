"""In place, an array's shape must leave no doubt about where its values are."""

import numpy as np
import pytest
import scipy.fft

from samples import assert_same, noise
from weftfft import Array, Filter, Plan

SHAPE, ROWS = (6, 40), ("none", "r2c")


@pytest.mark.parametrize("residence", ["device", "host"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((6, 42), "f"), ((7, 40), "f"), ((42, 6), "f"), ((6, 21), "F"), ((2, 6, 40), "f")]
)
def test_rows_of_another_length_are_refused(residence, shape, dtype):
    plan, data = Plan(SHAPE, ROWS, placement="in_place", residence=residence), noise(shape, dtype)
    with pytest.raises(ValueError, match="never padded"):
        plan.forward(data)
    np.testing.assert_array_equal(data, noise(shape, dtype))

    flat = data.reshape(-1)
    expected = scipy.fft.rfft(flat.view("f")[:240].reshape(SHAPE))
    assert_same(plan.forward(flat), expected)


def test_the_inverse_and_device_arrays_are_checked_too(device):
    plan = Plan(SHAPE, ROWS, placement="in_place")
    for shape, dtype in ((6, 42), "f"), ((6, 22), "F"), ((21, 6), "F"):
        with pytest.raises(ValueError, match=r"complex64 of the shape \(6, 21\)"):
            plan.inverse(Array(device, shape, dtype))
    spectrum = scipy.fft.rfft(noise(SHAPE, "f"))
    assert_same(plan.inverse(Array.from_numpy(device, spectrum)), noise(SHAPE, "f"))


def test_complex_values_are_not_taken_for_real_ones():
    with pytest.raises(TypeError, match="holds complex64"):
        Plan(40, "r2c", placement="in_place").forward(noise((40,), "F"))


def test_a_filter_refuses_a_transposed_or_padded_array():
    double = Filter(SHAPE, ROWS, multiplier="2", placement="in_place")
    for call in double.apply, double.adjoint:
        for shape in (40, 6), (6, 42):
            with pytest.raises(ValueError, match="never padded"):
                call(noise(shape, "f"))
        assert_same(call(noise(SHAPE, "f")), 2 * noise(SHAPE, "f"))
