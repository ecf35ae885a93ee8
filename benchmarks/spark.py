"""A million rows through Spark with two executor processes, against the library's own answers."""

import os
import sys
import tempfile

import numpy as np
import polars as pl
from pyspark.sql import SparkSession

import wenlei
from benchmarks.common import parser, print_header, print_row, seconds, split

_ROWS = 1_000_000


def main() -> None:
    train = split(parser(__doc__).parse_args().corpora, "thucnews", "train")
    model, folder = wenlei.Classifier().fit(train), tempfile.TemporaryDirectory()
    pairs = np.random.default_rng(0).integers(len(train), size=(_ROWS, 2)).tolist()
    texts = [train.texts[one][:10] + train.texts[other][10:] for one, other in pairs]
    pl.DataFrame({"id": range(_ROWS), "text": texts}).write_parquet(f"{folder.name}/in.parquet")
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with (
        SparkSession.builder.master("local-cluster[2,1,2048]")
        .config("spark.ui.enabled", "false")
        .getOrCreate() as spark
    ):
        labelled = wenlei.spark.predict(spark.read.parquet(f"{folder.name}/in.parquet"), model, "text")
        spent = seconds(lambda: labelled.write.parquet(f"{folder.name}/out"))
    answers = pl.read_parquet(f"{folder.name}/out/*.parquet").sort("id")
    labels = answers["prediction"].eq_missing(pl.Series(model.predict(texts, min_confidence=1e-9))).sum()
    gap = np.abs(answers["confidence"].to_numpy() - model.rank(texts).confidences[:, 0]).max()
    print_header("Rows", "Equal labels", "Largest gap in confidence", "Time, from a cold start")
    print_row(f"{len(answers):,}", f"{labels:,}", f"{gap:.5f}", f"{spent:.0f} s")


if __name__ == "__main__":
    main()
