"""Type aliases."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A C-ordered 2-D array or a canonical SciPy CSR array. SciPy is slow to import, so it is not named.
Matrix: TypeAlias = Any
