"""The numbers of decimal places that a column can be read with."""

import numpy as np

POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # all exact
BINARY = len(POWERS_OF_TEN)  # more places than any decimal reading has
