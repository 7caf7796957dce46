import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.training import train


def test_training_curves_reach_tensorboard(stories, tiny_encoder, tmp_path):
    flags = f"--max-epoch 2 --log-interval 5 --no-save --tensorboard-logdir {tmp_path}"
    result = train(stories, tiny_encoder, tmp_path / "model", flags)
    for tag, name in [("train_inner", "loss"), ("train", "loss"), ("valid", "conll_f1")]:
        curve = [event.value for event in EventAccumulator(str(tmp_path / tag)).Reload().Scalars(name)]
        logged = [float(record.get(name) or record[f"{tag}_{name}"]) for record in result.logs(tag)]
        assert len(curve) >= 2 and curve == pytest.approx(logged, abs=0.01)
