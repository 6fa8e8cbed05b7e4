"""The labelled Loghub samples, and the measure of grouping that their publishers use."""
import collections
import csv
import gzip

SYSTEMS = ["Android", "Apache", "BGL", "HealthApp", "Mac", "Proxifier", "Spark", "Zookeeper"]


def sample(shared, system):
    return shared / "corpus" / "logs" / f"{system}_2k.log"


def labels(shared, system):
    with gzip.open(sample(shared, system).with_suffix(".labels.csv.gz"), "rt") as rows:
        return [row["EventId"] for row in csv.DictReader(rows)]


def groups(ids):
    members = collections.defaultdict(list)
    for line, group in enumerate(ids):
        members[group].append(line)
    return {tuple(lines) for lines in members.values()}


def grouping_accuracy(found, truth):
    """The share of lines whose group holds exactly the lines of their labelled group."""
    assert len(found) == len(truth)
    return sum(map(len, groups(found) & groups(truth))) / len(truth)
