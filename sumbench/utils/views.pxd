# Typed memoryviews of C-contiguous NumPy arrays. mypy rejects `cython.double[::1]` as an
# annotation, so compiled modules use these names.

ctypedef unsigned char[::1] BoolView
ctypedef int[::1] Int32View
ctypedef long long[::1] IntView
ctypedef unsigned long long[::1] BitsView
ctypedef double[::1] FloatView
ctypedef double[:, ::1] MatrixView
