"""Reads the words and tags of a CoNLL-U file, as Universal Dependencies publishes them."""

import gzip


def read_conllu(path):
    """A list of (word, universal tag) for each sentence. The file may be gzipped."""
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        blocks = file.read().split("\n\n")
    sentences = []
    for block in blocks:
        lines = [line.split("\t") for line in block.split("\n")]
        # Comments, contractions (3-4) and empty nodes (8.1) have no plain number.
        sentences.append([(cells[1], cells[3]) for cells in lines if cells[0].isdigit()])
    return [sentence for sentence in sentences if sentence]
