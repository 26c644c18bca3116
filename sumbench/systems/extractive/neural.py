from sumbench.systems.extractive.learned import learned
from sumbench.systems.extractive.selection import Selector
from sumbench.systems.learned.neural_model import NeuralModel
from sumbench.text.cluster import Cluster
from sumbench.utils.options import Weight


def neural(
    cluster: Cluster,
    *,
    model: NeuralModel | None = None,
    bigrams: Weight = 1.5,
    fill: bool = False,
    context: bool = True,
    device: str = "auto",
) -> Selector:
    """As `learned`, with its estimate corrected by a tuned encoder. Needs the models extra.

    Paper: none (new in sumbench)
    `model` is a file from `sumbench fit --method neural`. The default was fitted on the
    same data as that of `learned`. `device` is auto, cpu, cuda or mps.
    The other options are as in `coverage`.
    """
    model = (model or NeuralModel.default()).to_device(device)
    return learned(cluster, model=model, bigrams=bigrams, fill=fill, context=context)
