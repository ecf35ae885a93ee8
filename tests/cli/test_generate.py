import polars as pl


def test_sentences_come_from_data_or_from_a_model_that_kept_its_generator(run, topic_rows):
    texts, labels = topic_rows(60)
    pl.DataFrame({"text": texts, "label": labels}).write_csv("rows.csv")
    quick = ["--set", "generator_steps=10"]
    lines = run("generate", "rows.csv", "苹果", "足球", "--class", "fruit", "-n", 2, *quick).out.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["苹果", "苹果", "足球", "足球"]

    run("train", "rows.csv", "-o", "model", "--method", "rareword", "--set", "keep_generator=true", *quick)
    first, again, other = (run("generate", "model", "苹果", "--seed", seed).out for seed in (1, 1, 2))
    assert first == again != other
    assert "holds no generator" in run("generate", "topics", "苹果", status=2).err
    assert "No row has the label" in run("generate", "rows.csv", "苹果", "--class", "x", status=2).err
