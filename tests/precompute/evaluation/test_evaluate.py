"""What `evaluate` measures, and what it refuses to."""

import numpy as np
import pandas as pd

from annotator.genome.sequences import digest
from precompute.stores.writer import Origin, writing
from tests.builders.stores import scored, tables
from tests.builders.training import labelled_rows, precompute, saved


def test_the_labels_that_a_stores_heads_saw_are_left_out(tmp_path, capsys):
    rows = labelled_rows()
    seen, unseen = (rows[rows["split"] == split][:64] for split in ("train", "test"))
    both = saved(tmp_path, pd.concat([seen, unseen]).drop(columns="split"))
    proteins = seen["wt_seq"].iloc[0], unseen["wt_seq"].iloc[0]
    origin = Origin(tables(), "random numbers", np.array([digest(proteins[0])], "S32"))
    with writing(tmp_path / "store", origin) as writer:
        writer.add(map(scored, proteins))
    for options, count in ((), 60), (["--include-trained"], 120):
        assert precompute("evaluate", both, f"--store={tmp_path}/store", *options) == 0
        out, err = capsys.readouterr()
        assert f"missense\tGAE\t{count}\t" in out and ("left out 64 rows" in err) == (not options)


def test_the_packaged_store_can_be_measured_on_any_label(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("transcript,protein_change,label\nCFTR,G551D,1\nCFTR,V470M,0")
    assert precompute("evaluate", tmp_path / "in.csv") == 0
    out, err = capsys.readouterr()
    assert "missense\tGAE\t2\t2\t1\t" in out and "left out" not in err


def test_a_store_without_a_record_of_its_training_needs_a_test_split(known_store, tmp_path, capsys):
    for column, code in ("note", 1), ("split", 0):
        rows = [
            f"chrom,pos,ref,alt,label,{column}",
            "17,7675088,C,T,1,test",
            "17,7676154,G,C,0,test",
        ]
        (tmp_path / "in.csv").write_text("\n".join(rows))
        assert precompute("evaluate", tmp_path / "in.csv", "--store", known_store) == code
    assert "does not record what its model was trained on" in capsys.readouterr().err


def test_a_peers_scores_are_read_as_a_spreadsheet_saves_them(tmp_path, capsys):
    text = "chrom;pos;ref;alt;label;My Score\n17;7675088;C;T;1;0,9\n17;7676154;G;C;0;0,1\n"
    for last, code in ("NA", 0), ("high", 1):
        (tmp_path / "labels.csv").write_text(f"{text}17;7673802;C;T;1;{last}\n")
        assert (
            precompute(
                "evaluate", tmp_path / "labels.csv", "--compare=My Score", "--include-trained"
            )
            == code
        )
    out, err = capsys.readouterr()
    assert "missense\tmy_score\t2\t3\t1\t" in out and "line 4: the score 'high'" in err
