import http.client
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fairseq_coref import Resolver
from tests.encoders import story
from tests.launch import ROOT, run

EXAMPLES = ROOT / "examples/batches"
TEXTS = [" ".join(story(seed, scenes=1 + seed % 2).words) for seed in range(20)]


@pytest.fixture
def environment(tmp_path):
    return os.environ | {"PYTHONPATH": str(ROOT), "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1"}


@pytest.fixture(scope="module")
def rewritten(trained):
    texts = [result.rewrite().text for result in Resolver.load(trained[0])(TEXTS)]
    assert texts != TEXTS
    return texts


def test_two_workers_on_ray_write_the_bytes_of_one_process(trained, environment, tmp_path):
    pytest.importorskip("ray.data")
    texts = [*TEXTS, *[""] * 680] * 3  # three chunks, with little work in each
    lines = [json.dumps({"n": 10**30 + number, "contents": text}) for number, text in enumerate(texts)]
    lines[1500] = '{"contents": null}'
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    flags = ["--text-field", "contents"]
    run(
        "fairseq-coref",
        "rewrite",
        trained[0],
        "in.jsonl",
        *flags,
        "--on-error",
        "skip",
        "-o",
        "one.jsonl",
        cwd=tmp_path,
    )
    with tempfile.TemporaryDirectory() as home:  # a short path, for Ray's sockets
        # Without this file, Ray asks the clouds' metadata services where it is, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment.pop("RAY_ADDRESS", None)
        result = subprocess.run(
            [sys.executable, EXAMPLES / "on_ray.py", trained[0], "in.jsonl", "ray.jsonl", *flags],
            cwd=tmp_path,
            env=environment | {"HOME": home, "RAY_TMPDIR": home},
            capture_output=True,
            text=True,
            timeout=500,
        )
    assert result.returncode == 0, result.stderr
    assert "skipped in.jsonl:1501: 'contents' is null" in result.stderr
    assert '"score": ' in (tmp_path / "ray.jsonl").read_text()
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "one.jsonl").read_bytes()


def test_a_dataset_gets_a_column(trained, rewritten, environment, tmp_path):
    pytest.importorskip("datasets")
    (tmp_path / "in.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in TEXTS))
    arguments = [EXAMPLES / "with_datasets.py", trained[0], "in.jsonl", "out.jsonl"]
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert rows == [{"text": old, "rewritten": new} for old, new in zip(TEXTS, rewritten, strict=True)]


def test_the_service_rewrites_and_outlives_bad_requests(trained, rewritten, environment):
    def post(body, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", "/", body, headers)
        with connection.getresponse() as response:
            return response.status, json.load(response)

    command = [sys.executable, EXAMPLES / "serve.py", trained[0], "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            for body in ["{", "[]", '{"text": null}', '{"text": "\\ud83d"}']:
                assert post(body)[0] == 400
            assert post("", **{"Content-Length": "1000001"})[0] == 413
            answers = [post(json.dumps({"text": text}))[1] for text in TEXTS]
        finally:
            server.kill()
    assert [answer["text"] for answer in answers] == rewritten
    assert any(answer["edits"] for answer in answers)
