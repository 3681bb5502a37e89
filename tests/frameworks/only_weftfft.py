"""A pytest plugin that runs SciPy's own tests of scipy.fft with weftfft as the only back end."""

import multiprocessing

import pytest
import scipy.fft

import weftfft


class Backend:
    __ua_domain__ = "numpy.scipy.fft"

    @staticmethod
    def __ua_function__(method, args, kwargs):
        try:
            return getattr(weftfft, method.__name__)(*args, **kwargs)
        except NotImplementedError as error:
            if "long double" in str(error):
                pytest.skip("Devices have no long double.")
            raise


scipy.fft.set_global_backend(Backend, only=True)
# Some tests compare with the results of other processes, which need the same back end.
multiprocessing.set_forkserver_preload([__name__])
