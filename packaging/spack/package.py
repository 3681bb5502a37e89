"""weftfft's recipe for Spack 1.0 or later. It has not been run; see docs/packages.md."""

# Spack is not a Python package, so mypy cannot see its types.
# mypy: disable-error-code="import-not-found, misc, untyped-decorator"

from pathlib import Path

from spack.package import depends_on, extends, install, license, run_after, variant, version, when
from spack_repo.builtin.build_systems.cmake import CMakePackage, generator
from spack_repo.builtin.build_systems.python import PythonPipBuilder


class Weftfft(CMakePackage):
    """Distributed FFTs, DCTs and DSTs on GPUs, with CUDA or OpenCL and MPI."""

    # The checkout that holds this file, so a Spack repository must link to the file and not copy it.
    git = Path(__file__).resolve().parents[2].as_uri()

    license("MIT")

    version("main", branch="main")

    # Kernels are compiled at run time, so this is no CudaPackage and has no cuda_arch.
    variant("cuda", default=True, description="Build the CUDA back end")
    variant("nccl", default=False, when="+cuda", description="Build the nccl transport")
    variant("reconstruct", default=True, description="Build the programs and the reconstruction of scans")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("python", default=False, description="Build the Python package")

    generator("ninja")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3.1:")
    depends_on("fmt@9:")
    depends_on("ocl-icd")
    depends_on("opencl-c-headers")
    # NVRTC and NCCL are loaded at run time, through the search path that a link dependency adds.
    depends_on("cuda@12:", when="+cuda")
    depends_on("nccl@2:", when="+nccl")

    with when("+reconstruct"):
        depends_on("hdf5@1.10.5: +mpi")
        depends_on("libdeflate")
        depends_on("libpng@1.6:")
        depends_on("libtiff@4.5:")
        depends_on("cli11@2.1:")
        depends_on("nlohmann-json@3.11:")

    with when("+python"):
        extends("python")
        depends_on("python@3.11:", type=("build", "link", "run"))
        depends_on("py-pip@23.1:", type="build")
        depends_on("py-nanobind@2.12:3", type="build")
        depends_on("py-scikit-build-core@1:", type="build")
        depends_on("py-numpy@1.26:", type=("build", "run"))
        depends_on("py-mpi4py@3.1:", type=("build", "run"))

    def cmake_args(self) -> list[str]:
        """Choose the parts by the variants, and not by what CMake finds on the machine."""
        arguments = [
            self.define_from_variant("WEFTFFT_CUDA", "cuda"),
            self.define("WEFTFFT_NCCL", self.spec.satisfies("+nccl")),
            self.define_from_variant("WEFTFFT_RECONSTRUCT", "reconstruct"),
            self.define_from_variant("WEFTFFT_PROGRAMS", "reconstruct"),
            self.define_from_variant("WEFTFFT_FORTRAN", "fortran"),
            self.define("WEFTFFT_TESTS", False),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_FFTW", True),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("WEFTFFT_CUDA_INCLUDE_DIR", self.spec["cuda"].prefix.include))
        if self.spec.satisfies("+nccl"):
            arguments.append(self.define("WEFTFFT_NCCL_INCLUDE_DIR", self.spec["nccl"].prefix.include))
        return arguments

    @run_after("install", when="+reconstruct")
    def install_simulators(self) -> None:
        """Install the programs that make a volume and a scan to try the others on."""
        for program in ("weftfft-phantom", "weftfft-scan"):
            install(f"{self.build_directory}/bin/{program}", self.prefix.bin)

    @run_after("install", when="+python")
    def install_python(self) -> None:
        """Run pip in CMake's build folder, where it finds the settings and the compiled library."""
        self.spec["python"].command(
            "-m",
            "pip",
            *PythonPipBuilder.std_args(self),
            f"--prefix={self.prefix}",
            f"--config-settings=build-dir={self.build_directory}",
            "--config-settings=cmake.define.WEFTFFT_PROGRAMS=OFF",
            self.stage.source_path,
        )
