"""Lets compiled functions accept subclasses of `str`, such as NumPy's."""

# Cython restricts a parameter annotated as `str` to exact instances, and ignores this alias.
AnyString = str
# Returns an exact `str` unchanged, copies a subclass instance, and raises TypeError for the rest.
to_exact_str = str.__str__
