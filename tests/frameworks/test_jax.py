import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
from jax.test_util import check_grads
from mpi4py import MPI

import weftfft
import weftfft.jax

WORLD = MPI.COMM_WORLD
jax.config.update("jax_enable_x64", True)


def noise(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return jnp.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def over_ranks(x):
    return jnp.asarray(WORLD.allreduce(np.asarray(x)))


replicated = jax.custom_vjp(lambda x: x)
replicated.defvjp(lambda x: (x, None), lambda _, gradient: (over_ranks(gradient),))
summed = jax.custom_vjp(over_ranks)
summed.defvjp(lambda x: (over_ranks(x), None), lambda _, gradient: (gradient,))


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_functions(function, norm):
    name, arguments = function
    x = noise((3, 4), "complex128" if name in ("fftn", "hfftn") else "float64")
    for each in name, "i" + name:
        call = jax.jit(functools.partial(getattr(weftfft.jax, each), norm=norm, **arguments))
        expected = getattr(scipy.fft, each)(np.asarray(x), norm=norm, **arguments)
        np.testing.assert_allclose(call(x), expected, atol=1e-12)
        check_grads(call, (x,), order=1)
        x = call(x)


def test_functions_that_pad_crop_convert_and_batch():
    x = noise((5, 3, 2))
    call = functools.partial(weftfft.jax.fftn, s=(3, 4))
    np.testing.assert_allclose(jax.vmap(call, 1, 1)(x), np.fft.fftn(x, (3, 4), (0, 2)), atol=1e-12)
    check_grads(call, (x[:, 0],), order=2)
    np.testing.assert_allclose(
        weftfft.jax.dctn(jnp.ones((3, 4), int)), scipy.fft.dctn(np.ones((3, 4))), atol=1e-12
    )
    assert weftfft.jax.rfft(x[:0]).shape == (0, 3, 2)


def test_plans(plan):
    sides = (plan.space, plan.input_box), (plan.spectrum, plan.output_box)
    for call, ((source, box), (target, target_box)) in (
        (weftfft.jax.forward, sides),
        (weftfft.jax.inverse, sides[::-1]),
    ):
        step, whole = jax.jit(functools.partial(call, plan)), noise(source.shape, source.dtype)

        # Every rank sees the function of the whole array.
        def everywhere(x, step=step, box=box, target=target, target_box=target_box):
            own = jax.lax.slice(replicated(x), [part.start for part in box], [part.stop for part in box])
            return summed(jnp.zeros(target.shape, target.dtype).at[target_box].set(step(own)))

        check_grads(step, (whole[box],), order=1, modes=["fwd"])
        check_grads(everywhere, (whole,), order=1, modes=["rev"])


def test_a_jitted_step_keeps_the_order_of_its_calls(comm):
    plan = weftfft.Plan((6, 8), "r2c", "float64", comm=comm)
    forward, inverse = (functools.partial(call, plan) for call in (weftfft.jax.forward, weftfft.jax.inverse))
    fields = noise((4, 6, 8))

    @jax.jit
    def step(fields):
        spectra = [forward(field) for field in fields]
        # Results that only some ranks use must be computed by all.
        own = spectra[comm.rank % 4]
        return own, jax.lax.fori_loop(0, 3, lambda _, x: 2 * jax.vmap(inverse)(jax.vmap(forward)(x)), fields)

    for _ in range(5):
        own, scaled = step(fields[:, *plan.input_box])
        np.testing.assert_allclose(own, np.fft.rfftn(fields[comm.rank % 4])[plan.output_box], atol=1e-12)
        np.testing.assert_allclose(scaled, 8 * fields[:, *plan.input_box], atol=1e-12)


def test_bad_calls_are_named():
    plan = weftfft.Plan((3, 4), "r2c", "float64")
    with pytest.raises(ValueError, match=r"needs \(3, 4\)"):
        weftfft.jax.forward(plan, noise((4, 3)))
    with pytest.raises(TypeError, match="holds complex128"):
        weftfft.jax.forward(plan, noise((3, 4), "complex128"))
    plan.close()
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="closed"):
        weftfft.jax.forward(plan, noise((3, 4))).block_until_ready()
