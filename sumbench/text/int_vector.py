# cython: auto_pickle=False
"""A growable array of 64-bit integers for compiled code."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.libc.string import memcpy
from cython.cimports.sumbench.utils.views import IntView

cnp.import_array()

_EMPTY = cython.declare(IntView, np.empty(0, np.int64))


@cython.final
@cython.cclass
class IntVector:
    """The elements are `values[:size]`. Growth replaces `values`, so read it after `reserve`."""

    def __init__(self) -> None:
        self.values = _EMPTY
        self.size = 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def reserve(self, capacity: cython.Py_ssize_t) -> cython.int:
        """Ensure that `values` has at least `capacity` elements."""
        if capacity > len(self.values):
            values: IntView = np.empty(max(2 * capacity, 64), np.int64)
            if self.size:
                memcpy(cython.address(values[0]), cython.address(self.values[0]), 8 * self.size)
            self.values = values
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def append(self, value: cython.longlong) -> cython.int:
        if self.size == len(self.values):
            self.reserve(self.size + 1)
        self.values[self.size] = value
        self.size += 1
        return 0

    @cython.cfunc
    def to_array(self) -> object:
        """Return a copy of the elements as a NumPy array."""
        size: cnp.npy_intp = self.size
        array = cnp.PyArray_EMPTY(1, cython.address(size), cnp.NPY_INT64, 0)
        if size:
            memcpy(cnp.PyArray_DATA(array), cython.address(self.values[0]), 8 * size)
        return array

    @cython.cfunc
    def get_view(self) -> object:
        """Return the elements as a NumPy array that shares their memory."""
        return self.values.base[: self.size]
