"""Lightning's trainer, set up for the machine."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from jsonargparse import ArgumentError, ArgumentParser
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning
from tqdm.auto import tqdm

from tgait.files import atomically

logger = logging.getLogger(__name__)

_UNSUPPORTED_PRECISIONS = ("16-true", "bf16-true", "64", "64-true")
"""These convert the weights, while walks and their streams stay in single precision."""


def build_trainer(
    settings: Mapping[str, Any], title: str, checkpoint: Path | None, validating: bool
) -> Trainer:
    """Make a trainer from a recipe's ``trainer`` section.

    Args:
        settings: Arguments of ``Trainer``; loggers and callbacks as LightningCLI takes them.
        title: What the progress bar is called.
        checkpoint: The file to keep the run's state in, after each epoch.
        validating: Whether there are validation walks.
    """
    parser = ArgumentParser(exit_on_error=False)
    for name in settings:
        if name not in Trainer.__init__.__annotations__:
            raise ValueError(f"trainer.{name}: Lightning's Trainer has no such setting")
        parser.add_argument(f"--{name}", type=Trainer.__init__.__annotations__[name])
    try:
        given = parser.instantiate(parser.parse_object(dict(settings))).as_dict()
        if (precision := str(given.get("precision"))) in _UNSUPPORTED_PRECISIONS:
            raise ValueError(
                f"trainer.precision: {precision} is not supported; "
                "take 32-true, bf16-mixed or 16-mixed"
            )
        callbacks: list[Callback] = [_KeepState(checkpoint)] if checkpoint else []
        if given.pop("enable_progress_bar", True):
            callbacks.append(_Progress(title))
        defaults = {"logger": False, "precision": native_precision(given.get("accelerator"))}
        if not validating:
            given["limit_val_batches"] = 0
        return Trainer(
            callbacks=callbacks + (given.pop("callbacks", None) or []),
            enable_checkpointing=bool(checkpoint),
            enable_model_summary=False,
            enable_progress_bar=False,
            num_sanity_val_steps=0,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            **defaults | given,
        )
    except (ArgumentError, MisconfigurationException, TypeError) as error:
        raise ValueError(f"trainer: {' '.join(str(error).split())}") from None


def native_precision(accelerator: str | None = None) -> str:
    """Give mixed precision where the hardware computes in it, and single precision elsewhere."""
    if accelerator != "cpu" and torch.cuda.is_available():
        return "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hold back Lightning's banners, and its advice on choices that were made on purpose."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [log.level for log in loggers]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)
        warnings.filterwarnings("ignore", module="pytorch_lightning.utilities._pytree")
        try:
            for log in loggers:
                log.setLevel(logging.WARNING)
            yield
        finally:
            for log, level in zip(loggers, levels, strict=True):
                log.setLevel(level)


class _KeepState(Checkpoint):
    """Replaces one checkpoint file after each epoch, so that a kill leaves a whole one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not trainer.is_global_zero:
            trainer.save_checkpoint(self.path)  # Every process takes part; only the first writes.
            return
        with atomically(self.path) as draft:
            trainer.save_checkpoint(draft)


class _Progress(Callback):
    """Shows a bar for the whole fit on a terminal, and logs a line for each epoch."""

    def __init__(self, title: str) -> None:
        self.title = title

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.bar = tqdm(
            desc=self.title,
            initial=trainer.global_step,
            total=trainer.estimated_stepping_batches,
            leave=False,
            disable=None if trainer.is_global_zero else True,
        )
        self.shown = len(module.history)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.bar.update(trainer.global_step - self.bar.n)

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        # Callbacks hear of an epoch's end before the module has summed it up.
        for figures in module.history[self.shown :] if trainer.is_global_zero else ():
            line = "  ".join(f"{name} {value:.3g}" for name, value in figures.items())
            with tqdm.external_write_mode():
                logger.info("%s: %s", self.title, line)
        self.shown = len(module.history)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.on_train_epoch_start(trainer, module)
        self.bar.close()
