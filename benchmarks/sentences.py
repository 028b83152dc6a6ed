"""From a file of 100,100 short texts to a model, and to predictions, beside fastText.

Each side is a whole process. It needs Linux, 4 GB of temporary disk, and banking77 in
../shared/data. A text is three sentences of one intent, and those of the test are all new.
fastText is PyPI's `fasttext-wheel`, which is twice as fast as Debian's build. It needs NumPy 1, so
it gets an environment of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, heading, race, report

NOVIKOFF = [sys.executable, "-m", "novikoff"]
FASTTEXT = ["peer/bin/python", "-c"]
TRAIN = """
import fasttext
model = fasttext.train_supervised("train.txt", epoch=5, wordNgrams=2, thread=2, verbose=0)
model.save_model("model.bin")
"""
PREDICT = """
import sys, fasttext
labels, _ = fasttext.load_model("model.bin").predict(open(sys.argv[1]).read().splitlines())
print(*(label for (label,) in labels), sep="\\n")
"""
FIT = ["--target", "label", "--text", "text", "--output"]
peaks = {}


def write_texts(part, n_of_each, folder):
    folder.mkdir(exist_ok=True)
    sentences, rng = (
        pd.read_csv(SHARED / "text" / f"banking77_{part}.csv"),
        np.random.default_rng(0),
    )
    rows = []
    for intent, group in sentences.groupby("category"):
        own = group.text.str.replace(r"\s+", " ", regex=True).to_numpy()
        rows += [(" ".join(rng.choice(own, 3)), intent) for _ in range(n_of_each)]
    texts = pd.DataFrame(rows, columns=["text", "label"]).sample(frac=1, random_state=0)
    texts.to_csv(folder / f"{part}.csv", index=False)
    (folder / f"{part}.txt").write_text(
        "".join("__label__" + texts.label + " " + texts.text + "\n")
    )
    return texts.label.to_numpy()


def runner(folder, output, *command):
    def run():
        with open(folder / output, "w") as file:
            process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, peaks[output] = status, usage.ru_maxrss * 1024 / 1e9
        return status == 0

    return run


def predictors(folder, part):
    return {
        "novikoff": runner(folder, "ours", *NOVIKOFF, "predict", "model.nvk", f"{part}.csv"),
        "fastText": runner(folder, "theirs", *FASTTEXT, PREDICT, f"{part}.txt"),
    }


def in_blocks(folder):
    def seconds(path):
        options = *FIT, "blocks.nvk", "--memory", "1GB"
        start = time.perf_counter()
        if not runner(folder, "blocks", *NOVIKOFF, "fit", path, *options)():
            raise SystemExit("novikoff failed")
        return time.perf_counter() - start

    # In a process of its own, since a child's peak starts from its parent's.
    with ProcessPoolExecutor(1) as writer:
        writer.submit(write_texts, "train", 13_000, folder / "large").result()
    tenth, whole = seconds("train.csv"), seconds("large/train.csv")
    verdict = "12×" + ("" if whole <= 12 * tenth and peaks["blocks"] < 1 else ", **missed**")
    print(
        f"| ten times the texts, under `--memory 1GB` | {whole:.0f} s, {peaks['blocks']:.2f} GB | "
        f"{whole / tenth:.1f}× the {tenth:.1f} s of a tenth | {verdict} |"
    )


def main(folder):
    write_texts("train", 1300, folder)
    truth = write_texts("test", 130, folder)
    venv.create(folder / "peer", with_pip=True)
    install = [folder / "peer/bin/pip", "install", "-q", "fasttext-wheel", "numpy<2"]
    subprocess.run(install, check=True)
    trainers = {
        "novikoff": runner(folder, "fit", *NOVIKOFF, "fit", "train.csv", *FIT, "model.nvk"),
        "fastText": runner(folder, "train", *FASTTEXT, TRAIN),
    }
    heading("From a file of sentences")
    report("`fit --text`", race(trainers, lambda _, ended: ended, 2, patience=30), aim=0.5)
    report("`predict`", race(predictors(folder, "train"), lambda _, ended: ended, 2, 15), aim=0.33)
    verdict = "under 1 GB" + ("" if peaks["fit"] < 1 else ", **missed**")
    print(f"| the peak of `fit` | {peaks['fit']:.2f} GB | {peaks['train']:.2f} GB | {verdict} |")
    for predict in predictors(folder, "test").values():
        predict()
    ours = np.mean(pd.read_csv(folder / "ours").prediction == truth)
    theirs = np.mean(np.array((folder / "theirs").read_text().split()) == "__label__" + truth)
    print(f"| accuracy on new sentences | {ours:.1%} | {theirs:.1%} | |", flush=True)
    in_blocks(folder)


if __name__ == "__main__" and (SHARED / "text").exists():
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
