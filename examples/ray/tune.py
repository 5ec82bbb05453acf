"""Spreads `hone tune` over a Ray cluster.

    HONE_REMOTE=redis://cache.example HONE_SECRET=... python tune.py launches.jsonl

Ray only starts the workers: one for each GPU, or without GPUs one for each node. They divide the launches among
themselves through the remote cache, which then has the results. The launch file's folder is sent to each node, so
the kernels must lie within it. Each node needs the `hone` command, and HONE_SECRET in its environment. It needs
HONE_REMOTE there too if that has a password.
"""

import argparse
import json
import os
import pathlib
import subprocess
import sys
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


def tune(launch_file: str) -> dict[str, Any]:
    """Ray shows a task only its own GPU, which `hone tune` then picks."""
    if "HONE_REMOTE" not in os.environ:
        raise RuntimeError("set HONE_REMOTE on this node, before it starts Ray")
    done = subprocess.run(["hone", "tune", launch_file, "--json"], stdout=subprocess.PIPE, text=True)
    # It reports even if some launches have failed.
    if not done.stdout:
        raise RuntimeError(f"hone tune ended with status {done.returncode}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def workers() -> list[dict[str, Any]]:
    """Ray's options for each."""
    if gpus := int(ray.cluster_resources().get("GPU", 0)):
        return [{"num_gpus": 1}] * gpus
    # On the CPU, trials take all of a node's cores, and other tasks would disturb their times.
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    return [
        {
            "num_cpus": node["Resources"]["CPU"],
            "scheduling_strategy": NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
        }
        for node in nodes
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description="Spreads `hone tune` over a Ray cluster.")
    parser.add_argument("launches", type=pathlib.Path, help="a launch file")
    parser.add_argument("--address", help="of the cluster; by default RAY_ADDRESS, or else a new local one")
    arguments = parser.parse_args()
    if "HONE_REMOTE" not in os.environ:
        parser.error("set HONE_REMOTE, or each worker would tune everything")
    # Ray shows a job's variables to all who can reach the cluster, so the secret and passwords stay out.
    settings = {name: value for name, value in os.environ.items() if name.startswith("HONE_TUNE_")}
    if "@" not in os.environ["HONE_REMOTE"]:
        settings["HONE_REMOTE"] = os.environ["HONE_REMOTE"]
    project = str(arguments.launches.resolve().parent)
    ray.init(arguments.address, runtime_env={"working_dir": project, "env_vars": settings})

    task = ray.remote(tune)
    reports = []
    for number, result in enumerate([task.options(**one).remote(arguments.launches.name) for one in workers()]):
        try:
            reports.append(ray.get(result))
        except ray.exceptions.RayError as error:
            print(f"Worker {number} is lost, and the others do its share: {error}", file=sys.stderr)
            continue
        tuned = sum(launch["outcome"] == "tuned" for launch in reports[-1]["launches"])
        print(f"Worker {number} tuned {tuned} of {len(reports[-1]['launches'])} launches")
    errors = {
        f"{launch['line']}: {launch['error']}" for one in reports for launch in one["launches"] if "error" in launch
    }
    for message in sorted(errors):
        print(message, file=sys.stderr)
    return 0 if reports and not errors else 1


if __name__ == "__main__":
    sys.exit(main())
