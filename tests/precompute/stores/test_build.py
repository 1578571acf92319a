import os
from dataclasses import replace

import numpy as np
import pytest
import torch

from annotator import Annotator, InputError, cli
from annotator.genome.sequences import digest
from annotator.genome.transcripts import Transcripts
from annotator.scoring.store import Store
from precompute.recipes.default.model import DefaultModel
from precompute.stores.merging import verify
from precompute.stores.parts import read_proteins
from precompute.support.workers import in_workers
from tests.builders.genes import repetitive_genes, write_genes
from tests.builders.paths import DATA, needs_data
from tests.builders.stores import write_store
from tests.builders.structures import pdb, random_protein, write
from tests.builders.training import (
    files_of,
    killed,
    labelled_rows,
    precompute,
    protein_of_gene,
    proteins_in,
)
from tests.builders.vcfs import vcf

PROTEINS = {f"P{n}": "M" + random_protein(40 + n, n) for n in range(5)}


@pytest.fixture
def options(tmp_path, trained):
    (tmp_path / "proteins.fa").write_text("".join(f">{n}\n{s}\n" for n, s in PROTEINS.items()))
    return f"--model={trained}/model", f"--fasta={tmp_path}/proteins.fa"


def sources_of(store):
    return {p.names[0]: p.source for part in Store(store).parts for p in read_proteins(part)}


def test_new_proteins_are_scored_from_what_there_is(tmp_path, options, capsys):
    files = {"any name.pdb": pdb(PROTEINS["P0"]), "cut.cif.gz": "data_cut\nloop_\n_atom"}
    structures, store = write(tmp_path / "structures", files), tmp_path / "store"
    assert precompute("build", "--store", store, *options) == 0
    before = {name: Annotator([store]).matrix(name).substitutions for name in ("P0", "P1")}
    assert np.isfinite(before["P0"][1:]).sum(1).tolist() == [19] * 40

    assert precompute("build", "--store", store, "--structures", structures, *options) == 0
    said = capsys.readouterr().err
    assert "cut.cif.gz" in said and "scored 1 protein," in said and "4 in the store" in said
    assert "(41 of 41 residues); no alignment" in sources_of(store)["P0"]
    assert sources_of(store)["P1"].startswith("no structure; no alignment")
    after = {name: Annotator([store]).matrix(name).substitutions for name in before}
    assert [np.array_equal(before[n], after[n], equal_nan=True) for n in after] == [False, True]

    assert cli.run(["lookup", f"--store={store}", f"P0:p.{PROTEINS['P0'][9]}10W"]) == 0
    assert f"\t{after['P0'][9, -2]:.4f}\t" in capsys.readouterr().out


def test_a_killed_build_resumes_to_the_same_bytes_as_shards_or_one_run(tmp_path, options, capsys):
    killed("--store", tmp_path / "killed", *options)
    assert len(proteins_in(tmp_path / "killed")) == 2
    assert precompute("verify", tmp_path / "killed") == 1
    assert precompute("merge", "--store", tmp_path / "merged", tmp_path / "killed") == 1
    assert capsys.readouterr().err.count("killed is unfinished") == 2
    assert precompute("build", "--store", tmp_path / "killed", *options) == 0
    assert "scored 3 proteins" in capsys.readouterr().err

    assert precompute("build", "--store", tmp_path / "whole", *options) == 0
    for shard in "12":
        assert precompute("build", "--store", tmp_path / shard, f"--shard={shard}/2", *options) == 0
    assert precompute("merge", "--store", tmp_path / "merged", tmp_path / "1", tmp_path / "2") == 0
    files = [files_of(tmp_path / name) for name in ("whole", "killed", "merged")]
    assert files[0] == files[1] == files[2]


def test_workers_give_the_bytes_of_one_process(tmp_path, options, monkeypatch):
    monkeypatch.setattr("precompute.support.machine.RESIDUES_PER_WORKER", 1)
    for count in "12":
        assert precompute("build", "--store", tmp_path / count, "--workers", count, *options) == 0
    assert Store(tmp_path / "1").identity == Store(tmp_path / "2").identity


def test_a_worker_that_dies_is_an_error():
    with pytest.raises(InputError, match="fewer --workers"):
        list(in_workers(os._exit, [1] * 50, 2))


def test_a_full_accelerator_is_an_error():
    def fill(item):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match="out of memory"):
        list(in_workers(fill, [1], 1))


def test_a_proteins_shard_does_not_depend_on_the_others(tmp_path, options):
    shares, fasta = [], tmp_path / "proteins.fa"
    for first in (0, 1):  # as when a VCF's build is resumed, and one is stored already
        proteins = sorted(PROTEINS.values(), key=digest)[first:]
        fasta.write_text("".join(f">{digest(each)}\n{each}\n" for each in proteins))
        assert precompute("build", "--store", tmp_path / str(first), "--shard=1/2", *options) == 0
        shares.append(verify(tmp_path / str(first)) & {*map(digest, proteins[1 - first :])})
    assert shares[0] == shares[1] != set()


def test_embeddings_are_added_when_asked_for_and_never_outlive_their_inputs(tmp_path, options):
    def embedded(*more):
        assert precompute("build", "--store", tmp_path / "store", *options, *more) == 0
        found = (p for part in Store(tmp_path / "store").parts for p in read_proteins(part))
        return {p.names[0] for p in found if "embedding" in p.tracks}

    write(tmp_path, {"m.pdb": pdb(PROTEINS["P0"])})
    assert not embedded("--scores-only")
    assert embedded() == embedded("--scores-only") == set(PROTEINS)
    assert embedded("--scores-only", f"--structures={tmp_path}/m.pdb") == set(PROTEINS) - {"P0"}


def test_merge_keeps_the_shards_index_and_verify_reads_all_of_it(tmp_path, capsys):
    (genome, genes), merged = repetitive_genes(), tmp_path / "merged"
    shards = [write_store(tmp_path / name, [genes[0].protein(genome)]) for name in "12"]
    write_genes(shards[0], genome, genes)
    write_genes(shards[1], genome, genes[:1])
    assert precompute("merge", "--store", merged, *shards) == 1
    assert "one transcript index" in capsys.readouterr().err
    write_genes(shards[1], genome, genes)
    assert precompute("merge", "--store", merged, *shards) == precompute("verify", merged) == 0
    assert Annotator([merged]).score("1-47-G-A").gae is not None

    index = merged / "transcripts.h5"
    codons = Transcripts([index]).codons.tobytes()
    index.write_bytes(index.read_bytes().replace(codons, bytes(len(codons))))
    assert precompute("verify", merged) == 1
    assert "transcripts.h5 is missing or damaged" in capsys.readouterr().err


def test_a_tables_assembly_is_not_taken_from_the_option(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("chrom,pos,ref,alt\n17,7578406,C,T\n")
    given = f"--variants={tmp_path}/in.csv", "--assembly=GRCh37"
    assert precompute("build", "--store", tmp_path / "store", *given) == 2
    assert "`build` column" in capsys.readouterr().err


def test_a_vcf_gets_the_proteins_that_it_lacks(tmp_path, options, fields):
    genome, genes = repetitive_genes()
    write_genes(tmp_path, genome, genes)
    record = "chr1 47 G A"
    (tmp_path / "in.vcf").write_bytes(vcf(record))
    assert fields(record, using=Annotator([tmp_path]))[0]["VA_NOTE"] == "not_in_store"
    assert precompute("build", "--store", tmp_path, "--vcf", tmp_path / "in.vcf", options[0]) == 0
    assert 0 <= float(fields(record, using=Annotator([tmp_path]))[0]["GAE"]) <= 1


def test_an_isoform_is_scored_by_the_heads_that_never_saw_its_gene(tmp_path, trained):
    genome, (gene, _) = repetitive_genes()
    labelled = labelled_rows().query("split == 'train'").iloc[0]
    write_genes(tmp_path, genome, [replace(gene, name=labelled["gene"])])
    assert precompute("build", "--store", tmp_path, f"--model={trained}/model") == 0
    (isoform,) = proteins_in(tmp_path)
    record = DefaultModel.read(trained / "model").records[digest(labelled["wt_seq"])]
    assert isoform.record == record and record.fold >= 0 and record.pathogenic


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\n" + "ACGT" * 10, "DNA or RNA"),
        (">a\nMKV\n>a\nMKL", "two different sequences"),
        (">a\nMK*V", "residue 3"),
        (">a\n" + "M" * 100_001, "100,001 residues"),
        ("MKV", "before any FASTA"),
    ],
    ids=range(5),
)
def test_a_fasta_of_something_else_is_refused(tmp_path, capsys, text, message):
    (tmp_path / "in.fa").write_text(text)
    assert precompute("build", "--store", tmp_path / "store", "--fasta", tmp_path / "in.fa") == 1
    assert message in capsys.readouterr().err and not (tmp_path / "store").exists()


@needs_data
def test_the_packaged_model_gives_the_packaged_scores(tmp_path, packaged):
    genes = "ANXA2R", "C11orf97"  # the package had no homologues of these
    (tmp_path / "genes.txt").write_text("\n".join(genes))
    sources = f"--structures={DATA}/structures/contacts.h5", f"--alignments={DATA}/alignments"
    assert (
        precompute("build", "--store", tmp_path, "--genes", tmp_path / "genes.txt", *sources) == 0
    )
    assert Store(tmp_path).manifest["tables"] == packaged.scorer.stores[0].manifest["tables"]
    assert [each.calibrated for each in proteins_in(tmp_path)] == [True, True]
    for gene in genes:
        ours, theirs = Annotator([tmp_path]).matrix(gene), packaged.matrix(gene)
        # Processors round the language model differently, which may move a residue's codes.
        assert np.nanmean(np.abs(ours.substitutions - theirs.substitutions)) < 0.04
        assert np.nanmean(np.abs(ours.deletions - theirs.deletions)) < 0.04


def test_merge_needs_every_shard_of_the_same_proteins(tmp_path, options, capsys):
    def shard(name, share):
        assert precompute("build", "--store", tmp_path / name, f"--shard={share}", *options) == 0
        return tmp_path / name

    merged, first, second = tmp_path / "merged", shard("1", "1/3"), shard("2", "2/3")
    assert precompute("merge", "--store", merged, first, second, second) == 1
    assert "missing: 3/3" in capsys.readouterr().err and not merged.exists()
    assert precompute("verify", first) == 0
    assert "holds only shard 1/3" in capsys.readouterr().out

    third = shard("3", "3/3")
    (tmp_path / "proteins.fa").write_text(">other\nMKTAYIAKQR")
    assert precompute("merge", "--store", merged, first, second, shard("other", "3/3")) == 1
    assert "built with different proteins" in capsys.readouterr().err
    assert precompute("merge", "--store", merged, third, first, second) == 0
    assert precompute("verify", merged) == 0
    assert "is whole: 5 proteins" in capsys.readouterr().out


def test_a_bare_sequence_replaces_no_packaged_score_unless_asked(tmp_path, packaged, capsys):
    (tmp_path / "in.fa").write_text(f">mine\n{protein_of_gene('SLN')}\n")
    store, given = tmp_path / "store", f"--fasta={tmp_path}/in.fa"
    expected = packaged.score("SLN:p.L8P")
    assert precompute("build", "--store", store, given) == 0
    assert "kept the packaged scores of 1 protein," in capsys.readouterr().err
    mine = Annotator(store).score("mine:p.L8P")
    assert (mine.gae, mine.acmg) == (expected.gae, expected.acmg) and mine.acmg is not None
    assert Annotator(store).score("SLN:p.L8P") == expected

    assert precompute("build", "--store", store, given, "--replace-packaged") == 0
    assert "no evidence points for 1 protein" in capsys.readouterr().err
    replaced = Annotator(store).score("SLN:p.L8P")
    assert replaced.gae != expected.gae and replaced.note == "uncalibrated"

    (tmp_path / "in.fa").write_text(f">again\n{protein_of_gene('SLN')}\n")
    assert precompute("build", "--store", store, given) == 0
    again = Annotator(store).score("again:p.L8P")
    assert (again.gae, again.note) == (replaced.gae, "uncalibrated")


@pytest.mark.parametrize(
    ("human", "members", "calibrated"),
    [
        (True, ["mm10", "canFam3", "bosTau8"], True),
        (True, [], True),
        (True, ["ENSMUSP01", "ENSDARP01", "ENSGALP01"], False),
        (True, ["mm10", "UniRef100_A0A1", "UniRef100_Q2"], False),
        (False, ["mm10", "canFam3", "bosTau8"], False),
    ],
)
def test_points_are_given_only_for_what_calibration_covered(tmp_path, human, members, calibrated):
    protein = protein_of_gene("SLN") if human else "M" + random_protein(30)
    files = {"in.fa": f">new\n{protein}", "model.pdb": pdb(protein)}
    write(tmp_path, files | {"rows.fa": "".join(f">{n}\n{protein}\n" for n in ["query", *members])})
    given = [f"--fasta={tmp_path}/in.fa", f"--structures={tmp_path}/model.pdb"]
    given += [f"--alignments={tmp_path}/rows.fa"] if members else []
    assert precompute("build", "--store", tmp_path / "store", "--replace-packaged", *given) == 0
    annotator = Annotator(tmp_path / "store")
    for found in annotator.score_many([f"new:p.{protein[7]}8{end}" for end in ("P", "del")]):
        assert (found.gae, found.shine) != (None, None)
        assert (found.acmg is not None, found.note is None) == (calibrated, calibrated)


def test_a_structure_of_a_small_part_is_counted(tmp_path, trained, capsys):
    protein = "M" + random_protein(149)
    write(tmp_path, {"in.fa": f">new\n{protein}", "short.pdb": pdb(protein[:50])})
    given = f"--fasta={tmp_path}/in.fa", f"--structures={tmp_path}/short.pdb"
    assert precompute("build", "--store", tmp_path / "s", f"--model={trained}/model", *given) == 0
    assert "1 with a structure of under half" in capsys.readouterr().err
