import json
import os
import shutil
import socket
import subprocess
import time

import pytest

KERNEL = """
#pragma hone tune BLOCK = 32, 64, 128
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
template <int BLOCK> __global__ void twice(float* y, const float* x, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}"""


@pytest.fixture
def server():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        for _ in range(1000):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.01)
        yield f"redis://127.0.0.1:{port}?timeout=30"
        process.kill()


@pytest.fixture(autouse=True)
def project(monkeypatch, tmp_path, server):
    """The working folder has a launch file: twelve records, each with two launches."""
    for name in [name for name in os.environ if name.startswith("HONE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HONE_REMOTE", server)
    monkeypatch.setenv("HONE_SECRET", "our secret")
    monkeypatch.setenv("HONE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    (folder / "twice.cu").write_text(KERNEL)
    arguments = ["n=(1 << {5..16}) - {0,3}", "y=f32[n]", "x=f32[n]"]
    line = {"version": 1, "kernel": "twice", "file": "twice.cu", "arguments": arguments}
    (folder / "launches.jsonl").write_text(json.dumps(line))
