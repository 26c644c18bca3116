from sumbench.utils.views cimport FloatView, IntView


cdef int multiply_vector(
    FloatView data, IntView indices, IntView indptr, FloatView vector, FloatView products
) except -1
