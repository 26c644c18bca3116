# Typed memoryviews of the arrays that only the learned models use.

ctypedef float[::1] Float32View
ctypedef float[:, ::1] Float32MatrixView
ctypedef int[:, ::1] Int32MatrixView
