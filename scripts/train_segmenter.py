"""Train the segmenter on composites, and write its weights.

    python -m scripts.train_segmenter DATA WORK

DATA holds ``fonts``, ``text`` and ``handwriting``. WORK keeps the stock of writing and a
checkpoint, from which a run that was stopped goes on. This is the only script that needs PyTorch.
Run ``scripts.segmenter.page_odds`` next: it fits the last three weights on what this one wrote.
"""

import argparse
import pickle
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from fwpy.synth.composites.scene import Composer, Stock
from fwpy.weights import FOLDER
from scripts.corpus import save_weights
from scripts.segmenter.batches import Batches
from scripts.segmenter.line_odds import fit_line_odds
from scripts.segmenter.model import Segmenter, losses, quantized
from scripts.segmenter.stock import gather

SEED = 0
STEPS = 37_000
RATE = 3e-3
WARM_UP = 100  # steps
COOL_DOWN = 0.8  # of the steps
REPORT = 500  # steps
AVERAGED = 10  # steps between two updates of the running average of the weights


def stock_of(data: Path, work: Path) -> Stock:
    file = work / "stock.pickle"
    if not file.exists():
        file.write_bytes(pickle.dumps(gather(data, SEED)))
    return pickle.loads(file.read_bytes())


def train(data: Path, work: Path, steps: int) -> Segmenter:
    torch.manual_seed(SEED)
    model = Segmenter()
    average = Segmenter()
    matrices = [layer.matrix for layer in model.hidden]
    others = [*model.norms.parameters(), *model.outputs.parameters()]
    optimizers = (
        torch.optim.Muon(matrices, RATE, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, betas=(0.9, 0.99), weight_decay=0, fused=True),
    )
    stateful = model, average, *optimizers
    checkpoint = work / "checkpoint.pt"
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)
    batches = Batches(Composer(stock_of(data, work), SEED + done))
    totals: Counter[str] = Counter()
    for step in range(done + 1, steps + 1):
        rate = RATE * min(step / WARM_UP, 1, (steps - step) / (COOL_DOWN * steps) + 0.01)
        darkness, *truth = batches.draw()
        parts = losses(model(darkness.bfloat16()), *truth)
        sum(parts.values()).backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()
        totals.update({name: part.item() / REPORT for name, part in parts.items()})
        if step % AVERAGED == 0:
            _follow(average, model, max(0.04, min(1.0, 100 / step)))
        if step % REPORT == 0 or step == steps:
            report = " ".join(f"{name} {total:.4f}" for name, total in totals.items())
            print(time.strftime("%X"), f"{time.process_time():.0f} s", step, report, flush=True)
            totals.clear()
            torch.save([step, *(part.state_dict() for part in stateful)], work / "saving.pt")
            (work / "saving.pt").replace(checkpoint)
            np.savez(work / "segmenter.npz", **quantized(average))
    return average


@torch.no_grad()
def _follow(average: Segmenter, model: Segmenter, share: float) -> None:
    for mean, value in zip(average.state_dict().values(), model.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(value, share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    arrays = quantized(train(arguments.data, arguments.work, arguments.steps))
    composer = Composer(stock_of(arguments.data, arguments.work), SEED + arguments.steps)
    # The judges of pages and crops stay until their own scripts, which need them, fit them anew.
    earlier = dict(np.load(FOLDER / "segmenter.npz"))
    save_weights("segmenter", earlier | arrays | {"line_odds": fit_line_odds(arrays, composer)})


if __name__ == "__main__":
    main()
