"""Sparse elimination on the 0/1 columns of factors."""

from novikoff._base.types import Array
from novikoff.kernels.jit import kernel

LARGEST_ENTRY = 2**24  # so that the sums made from such entries stay within 64 bits


@kernel
def order_levels(
    levels: Array,
    starts: Array,
    members: Array,
    by_size: Array,
    scratch: Array,
    order: Array,
    pivot_rows: Array,
    depths: Array,
) -> None:
    """Order the levels so that most have a pivot: a row whose other levels all come earlier.

    Where no row is ready, a level is left free, with -1 as its pivot. On two factors this grows a
    spanning forest. Level g is in the rows members[starts[g] : starts[g + 1]]. `depths` comes in as
    -1, and `scratch` has three rows as long as `levels`.
    """
    n_rows, n_factors = levels.shape
    n_open, ready, nearly_ready = scratch[0], scratch[1], scratch[2]
    n_ready = n_nearly = next_ready = next_nearly = next_largest = 0
    for i in range(n_rows):
        n_open[i] = n_factors
        if n_factors == 1:
            ready[n_ready] = i
            n_ready += 1
    for turn in range(len(order)):
        while next_ready < n_ready and n_open[ready[next_ready]] != 1:
            next_ready += 1
        while next_nearly < n_nearly and n_open[nearly_ready[next_nearly]] != 2:
            next_nearly += 1
        level, pivot, depth = -1, -1, 0
        if next_ready < n_ready:
            pivot = ready[next_ready]
            for g in levels[pivot]:
                if depths[g] < 0:
                    level = g
                depth = max(depth, depths[g] + 1)
        elif next_nearly < n_nearly:  # freeing the larger of its two levels readies the most rows
            size = -1
            for g in levels[nearly_ready[next_nearly]]:
                if depths[g] < 0 and starts[g + 1] - starts[g] > size:
                    level, size = g, starts[g + 1] - starts[g]
        else:
            while depths[by_size[next_largest]] >= 0:
                next_largest += 1
            level = by_size[next_largest]
        order[turn], pivot_rows[level] = level, pivot
        depths[level] = depth if pivot < 0 else max(depth, 1)
        for k in range(starts[level], starts[level + 1]):
            i = members[k]
            n_open[i] -= 1
            if n_open[i] == 1:
                ready[n_ready] = i
                n_ready += 1
            elif n_open[i] == 2:
                nearly_ready[n_nearly] = i
                n_nearly += 1


@kernel
def express_levels(
    levels: Array,
    order: Array,
    pivot_rows: Array,
    turns: Array,
    sums: Array,
    starts: Array,
    columns: Array,
    values: Array,
) -> int:
    """Write each level's weight as a sum of the free levels', such that every pivot row scores 0.

    The result is CSR, with a row for each turn of `order`, and `turns` is its inverse. `sums` comes
    in as zeros. Returns the number of entries, -1 if there is no room, or -2 if one is too large.
    """
    size = 0
    for turn in range(len(order)):
        level = order[turn]
        pivot = pivot_rows[level]
        starts[turn] = size
        if pivot < 0:
            if size == len(columns):
                return -1
            columns[size], values[size] = level, 1
            size += 1
            continue
        for g in levels[pivot]:
            if g != level:
                for k in range(starts[turns[g]], starts[turns[g] + 1]):
                    sums[columns[k]] -= values[k]
        for g in levels[pivot]:
            if g != level:
                for k in range(starts[turns[g]], starts[turns[g] + 1]):
                    free = columns[k]
                    if sums[free] == 0:
                        continue
                    if size == len(columns):
                        return -1
                    if abs(sums[free]) > LARGEST_ENTRY:
                        return -2
                    columns[size], values[size] = free, sums[free]
                    sums[free] = 0
                    size += 1
    starts[len(order)] = size
    return size
