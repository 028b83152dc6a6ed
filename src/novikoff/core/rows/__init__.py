"""One block interface over the data, and the sign and intercept conventions."""
