"""A forger's tools: the hash of a table under whatever coding a certificate asks for."""

import csv
import io

from novikoff import checker


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def coded(columns, record):
    values = []
    for column in columns:
        cell = record[column["name"]]
        if column["kind"] == "category":
            values += [float(cell == level) for level in column["levels"]]
        else:
            values.append(float(cell))
    return values


def rehashed(document, text):
    """The certificate, with the shape and the hash that its coding gives this CSV."""
    data, rows = document["data"], records(text)
    total = 0
    for position, record in enumerate(rows):
        cells = {j: value for j, value in enumerate(coded(data["columns"], record)) if value}
        label = record[data["target"]]
        code = data["classes"].index(label) if label in data["classes"] else int(float(label) > 0)
        total += checker.row_hash(position, code, cells)
    width = len(coded(data["columns"], rows[0]))
    data.update(rows=len(rows), features=width, hash=hex(total & checker.MASK))
    return document
