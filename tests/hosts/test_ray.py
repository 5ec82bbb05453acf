import json
import pathlib
import re
import subprocess
import sys

import pytest

EXAMPLE = pathlib.Path(__file__).resolve().parents[2] / "examples/ray/tune.py"


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """Two nodes on loopback, each with a cache folder of its own."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    utilities = pytest.importorskip("ray.cluster_utils")
    nodes = utilities.Cluster()
    for number in range(2):
        nodes.add_node(
            num_cpus=1,
            node_ip_address="127.0.0.1",
            object_store_memory=100 << 20,
            include_dashboard=False,
            env_vars={"HONE_CACHE_DIR": str(tmp_path / f"node {number}")},
        )
    yield nodes.address
    nodes.shutdown()


def test_the_example_spreads_a_tuning_over_a_cluster(cluster):
    command = [sys.executable, EXAMPLE, "launches.jsonl", "--address", cluster]
    done = subprocess.run(command, text=True, capture_output=True, timeout=400)
    assert done.returncode == 0, done.stderr
    shares = [int(count) for count in re.findall(r"Worker \d tuned (\d+) of 24 launches", done.stdout)]
    assert len(shares) == 2 and sum(shares) == 12
    here = json.loads(subprocess.check_output(["hone", "tune", "launches.jsonl", "--json"]))
    assert here["trials"] == here["compiles"] == 0
