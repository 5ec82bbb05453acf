import json
import os
import subprocess


def start(folder, **settings):
    environment = os.environ | {"HONE_CACHE_DIR": str(folder)} | settings
    command = ["hone", "tune", "launches.jsonl", "--json"]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(worker):
    out, err = worker.communicate(timeout=300)
    assert worker.returncode == 0, err
    return json.loads(out)["launches"]


def tuned(launches):
    return [launch["label"] for launch in launches if launch["outcome"] == "tuned"]


def test_hosts_tune_each_record_once_and_all_end_with_every_result(tmp_path):
    results = [finish(worker) for worker in [start(tmp_path / str(host)) for host in range(3)]]
    work = [label for launches in results for label in tuned(launches)]
    assert len(work) == len(set(work)) == 12
    assert sum(launch["compiles"] for launches in results for launch in launches) == 3
    assert all(len(launches) == 24 for launches in results)
    assert len({json.dumps([launch["config"] for launch in launches]) for launches in results}) == 1
    # Any host's own folder would make a whole bundle.
    alone = finish(start(tmp_path / "2", HONE_REMOTE=""))
    assert {launch["outcome"] for launch in alone} == {"cached"}


def test_the_others_finish_for_a_host_that_is_killed_in_a_tuning(tmp_path):
    with start(tmp_path / "doomed", HONE_LOG="info") as doomed:
        begun = (line for line in doomed.stderr if line.startswith("hone: tuning "))
        assert len([next(begun) for _ in range(3)]) == 3
        doomed.kill()
    results = [finish(worker) for worker in [start(tmp_path / str(host)) for host in range(2)]]
    work = [label for launches in results for label in tuned(launches)]
    # The kill may come some tunings late, but the first two were stored.
    assert len(work) == len(set(work)) <= 10
    assert all(launch["ranking"] for launches in results for launch in launches)


def test_a_host_shares_what_it_had_tuned_alone(tmp_path):
    assert len(tuned(finish(start(tmp_path / "a", HONE_REMOTE="")))) == 12
    assert not tuned(finish(start(tmp_path / "a")))
    assert not tuned(finish(start(tmp_path / "b")))
