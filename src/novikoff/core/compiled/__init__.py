"""The decorators that compile, and the row operations that compiled loops are written over.

Compiled loops release the GIL, allocate nothing and do bounded work.
"""
