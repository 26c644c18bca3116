"""Compiles each module that has the line `import cython`. The metadata is in pyproject.toml.

With SUMBENCH_CHECKED_BUILD=1, an index out of range raises IndexError.
"""

import os
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

IS_CHECKED = os.environ.get("SUMBENCH_CHECKED_BUILD") == "1"
BUILD_DIRECTORY = Path("build", "checked" if IS_CHECKED else "release")
# Cython's memoryview code, compiled once for all modules.
RUNTIME_MODULE = "sumbench.utils._cython_runtime"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": IS_CHECKED,
    "initializedcheck": IS_CHECKED,
    "infer_types": True,
    "wraparound": False,
    "cdivision": True,
}
# Fused multiply-add would make scores depend on the processor. MSVC does not use it by default.
UNIX_FLAGS = ["-O3", "-g0", "-ffp-contract=off"]


class BuildExtensions(build_ext):
    def run(self) -> None:
        self.parallel = self.parallel or os.process_cpu_count()
        if self.inplace:
            # pip's editable build uses a temporary directory, which no later build could reuse.
            self.build_lib = str(BUILD_DIRECTORY / "lib")
            # A leftover extension would shadow its source, or belong to the other kind of build.
            for path in Path("sumbench").rglob(self.get_ext_filename("*")):
                path.unlink()
        super().run()

    def build_extension(self, extension: Extension) -> None:
        if self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = UNIX_FLAGS
        super().build_extension(extension)


def list_extensions() -> list[Extension]:
    extensions = [
        Extension(
            ".".join(path.with_suffix("").parts),
            [path.as_posix()],
            include_dirs=[np.get_include()],
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        )
        for path in sorted(Path("sumbench").rglob("*.py"))
        if b"import cython" in path.read_bytes().splitlines()
    ]
    return [Extension(RUNTIME_MODULE, []), *extensions]


if __name__ == "__main__":  # Cython's worker processes may import this file again
    setup(
        cmdclass={"build_ext": BuildExtensions},
        ext_modules=cythonize(
            list_extensions(),
            build_dir=str(BUILD_DIRECTORY),
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=RUNTIME_MODULE,
            nthreads=os.process_cpu_count(),
            quiet=True,
        ),
    )
