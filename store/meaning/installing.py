"""Download or copy a model into the home. Nothing else uses the network for it."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import MemtuiError, Refused
from .encoder import Encoder
from .installed import FACTS, TOKENIZER, WEIGHTS, Model

# Where repositories on the hub keep their weights, smallest first.
_WEIGHT_PATHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", WEIGHTS)


def install_model(name: str, folder: str) -> None:
    """The model in use is replaced only by one that has been seen to work."""
    with TemporaryDirectory(prefix=".model-", dir=os.path.dirname(folder)) as scratch:
        source, staged = Path(name).expanduser(), Path(scratch, "staged")
        if not source.is_absolute():
            source = _download(name, Path(scratch, "download"))
        weights = next((it for it in _WEIGHT_PATHS if (source / it).is_file()), None)
        if not weights or not (source / TOKENIZER).is_file():
            raise Refused(f"{name} must hold {TOKENIZER}, and one of {', '.join(_WEIGHT_PATHS)}.")
        staged.mkdir()
        digest = hashlib.sha256()
        for path, own in ((weights, WEIGHTS), (TOKENIZER, TOKENIZER)):
            with open(shutil.copyfile(source / path, staged / own), "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        model = Model(name, digest.hexdigest()[:16], *Encoder(str(staged), name).measure())
        (staged / FACTS).write_text(json.dumps(model._asdict()))
        shutil.rmtree(folder, ignore_errors=True)
        staged.rename(folder)


def _download(name: str, folder: Path) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import HfApi

    try:
        hub = HfApi()
        held = hub.list_repo_files(name)
        weights = [it for it in _WEIGHT_PATHS if it in held][:1]
        for path in [TOKENIZER, *weights] if weights and TOKENIZER in held else []:
            hub.hf_hub_download(name, path, local_dir=folder)  # pyright: ignore
    except Exception as error:  # its errors, and those of its HTTP client, share no base
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise MemtuiError(f"Cannot download {name}: {cause}") from None
    return folder
