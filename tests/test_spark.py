"""On real Spark, with two executor processes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wenlei
from wenlei import WenleiError


def java_version():
    java = shutil.which(
        "java", path=Path(os.environ["JAVA_HOME"], "bin") if "JAVA_HOME" in os.environ else None
    )
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    return int(found[1]) if (found := re.search(r'version "(\d+)', said)) else 0


pytestmark = pytest.mark.skipif(java_version() < 17, reason="Spark needs Java 17 or later")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_WORKER_DIR", str(tmp_path_factory.mktemp("workers")))
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
        with builder.config("spark.scheduler.minRegisteredResourcesRatio", "1").getOrCreate() as session:
            yield session


def test_answers_are_the_librarys_and_each_worker_loads_once(spark, topic_model, topic_rows):
    texts = [*topic_rows(2000, seed=4)[0], None]
    frame = spark.createDataFrame(list(enumerate(texts)), "id long, `正.文` string").repartition(6)
    for _ in range(2):
        rows = sorted(wenlei.spark.predict(frame, topic_model, "正.文").collect())
    assert [row.prediction for row in rows] == [*topic_model.predict(texts[:-1]), None]
    assert [row.confidence for row in rows[:-1]] == pytest.approx(
        topic_model.predict_proba(texts[:-1]).max(axis=1), abs=1e-4
    )
    assert len(spark.sparkContext.listFiles) == 1
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 3  # and the driver

    def loads(batches):
        import pyarrow

        list(batches)
        yield pyarrow.record_batch({"loads": [wenlei.spark._loaded.cache_info().misses]})

    assert max(row.loads for row in frame.select("id").mapInArrow(loads, "loads long").collect()) == 1


def test_a_file_several_labels_and_taken_names(spark, multilabel_model, tmp_path):
    multilabel_model.save(tmp_path / "model")
    frame = spark.createDataFrame([("苹果香蕉足球比赛", "old")], "text string, prediction string")
    [row] = wenlei.spark.predict(frame, tmp_path / "model").collect()
    assert (row.prediction, sorted(row.new_prediction)) == ("old", ["fruit", "sport"])


def test_mistakes_show_before_any_job(spark, topic_model):
    frame = spark.createDataFrame([("苹果",)], "text string")
    with pytest.raises(WenleiError, match='no column "body"'):
        wenlei.spark.predict(frame, topic_model, "body")
    with pytest.raises(WenleiError, match="top is 0"):
        wenlei.spark.predict(frame, topic_model, "text", top=0)
