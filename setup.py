"""The compiled loops. The rest of the build is in pyproject.toml, which cannot hold a condition."""

import sysconfig

from setuptools import Extension, setup

# Optional: without a compiler the install succeeds, and BLAS and NumPy's sort do the work.
LOOPS = [
    Extension(
        f"sepmetrics._sums.{name}",
        [f"src/sepmetrics/_sums/{name}.c"],
        extra_compile_args=["-O3", *flags],
        py_limited_api=True,
        optional=True,
    )
    # With traps, GCC clamps a bin's number by a branch, which tied values mispredict.
    for name, flags in (("_tile", []), ("_bins", ["-fno-trapping-math"]))
]

# Free-threaded Python lacks the limited API, and setuptools refuses to tag a wheel abi3 there.
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    setup()
else:
    setup(ext_modules=LOOPS, options={"bdist_wheel": {"py_limited_api": "cp311"}})
