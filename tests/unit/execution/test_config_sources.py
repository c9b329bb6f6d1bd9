from pathlib import Path

from snakemake.cli import parse_config
from snakemake.settings.types import ConfigSettings

from foldwise.config.schema import load_config
from foldwise.execution.config_sources import restore_config_text


def test_every_source_stays_as_typed_and_keeps_its_precedence():
    Path("config.yaml").write_text("train: a.csv\ntarget: 02134\nid: 010\nname: 1.10\nseed: 1")
    Path("other.yaml").write_text("id: 8:00\nname: 1.20")
    arguments = ["name=007", "folds=3", "decisions=False", "drop=[1.50]"]
    settings = ConfigSettings(config=parse_config(arguments), configfiles=[Path("other.yaml")], config_args=arguments)
    # The Snakefile has assigned `seed`.
    snakemake_config = {"train": "a.csv", "target": 1116, "seed": 5} | settings.overwrite_config
    config = load_config(restore_config_text(snakemake_config, [*settings.configfiles, "config.yaml"], settings))
    assert (config.target, config.id, config.name, config.drop) == ("02134", "8:00", "007", ["1.50"])
    assert (config.folds, config.decisions, config.seed) == (3, False, 5)
