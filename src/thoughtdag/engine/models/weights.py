"""Downloading and caching a Hugging Face model as a GGUF file: once, under a lock, and atomically."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import shorten
from thoughtdag.errors import ModelError, ThoughtdagError

DEFAULT_QUANTISATION = "Q4_0"
_CONVERTED_SHARE = {"Q4_0": 0.32, "Q8_0": 0.55}  # of the 16-bit weights' size, rounded up
_DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("THOUGHTDAG_CACHE") or platformdirs.user_cache_path("thoughtdag")) / "models"


def fetch(repository: str, quantisation: str, listener: Listener) -> Path:
    from filelock import FileLock, Timeout

    target = cache_folder() / f"{repository.replace('/', '--')}.{quantisation}.gguf"
    if target.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(target.with_suffix(".lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            listener.notice(f"Another process is preparing {repository}; waiting for it.")
            lock.acquire()
        try:
            if not target.exists():
                _prepare(repository, quantisation, target, listener)
        finally:
            lock.release()
    except ThoughtdagError:
        raise
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full" if full else shorten(str(error) or type(error).__name__, 240).rstrip(".")
        advice = "Free some space" if full else "Check the name and the connection"
        raise ModelError(
            f"Cannot download and prepare {repository}: {cause}. {advice} and run again, or pass another --model."
        ) from error
    return target


def _prepare(repository: str, quantisation: str, target: Path, listener: Listener) -> None:
    from huggingface_hub import HfApi

    files = [file.rfilename for file in HfApi().model_info(repository).siblings or []]
    ready = sorted(name for name in files if name.lower().endswith(".gguf"))
    partial = target.with_suffix(".partial")
    try:
        if ready:
            name = _choose(repository, ready, quantisation)
            listener.notice(f"Downloading {repository} ({_size(_bytes_in(repository, name))}), once.")
            _link(_download(repository, name, listener).resolve(), partial)
        else:
            _convert(repository, files, quantisation, partial, listener)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _choose(repository: str, files: list[str], quantisation: str) -> str:
    matching = [name for name in files if name.upper().endswith(f"{quantisation}.GGUF")]
    if matching or (len(files) == 1 and quantisation == DEFAULT_QUANTISATION):
        return (matching or files)[0]
    raise ModelError(
        f"{repository} has no {quantisation} file. It has {', '.join(files)}. "
        f"Name one by its ending, as in local:{repository}:Q4_K_M."
    )


def _link(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # another file system
        shutil.copyfile(source, target)


def _convert(repository: str, files: list[str], quantisation: str, target: Path, listener: Listener) -> None:
    from thoughtdag.engine.models.convert import convert, family_of

    weights = [name for name in files if name.endswith(".safetensors") and "/" not in name]
    if not weights:
        raise ModelError(f"{repository} has neither GGUF nor safetensors weights.")
    if quantisation not in _CONVERTED_SHARE:
        raise ModelError(f"Safetensors are converted to Q4_0 or Q8_0, not to {quantisation}.")
    size = sum(_bytes_in(repository, name) for name in weights)
    needed = int(size * _CONVERTED_SHARE[quantisation])
    listener.notice(
        f"Downloading {repository} ({_size(size)}) and converting it (about {_size(needed)} more, "
        f"in {target.parent}). This happens once."
    )
    if (free := shutil.disk_usage(target.parent).free) < needed:
        raise ModelError(
            f"The disk is too full for {repository}: {target.parent} has {_size(free)} free, and needs "
            f"{_size(needed)}. Free some space, or set THOUGHTDAG_CACHE to another folder."
        )
    folder = [_download(repository, name, Listener()) for name in _DESCRIPTION][-1].parent
    family_of(folder)
    for name in weights:
        _download(repository, name, listener)
    convert(folder, target, quantisation, lambda done, total: listener.progress("Converting", done, total))


def _bytes_in(repository: str, name: str) -> int:
    """Asked of the file itself, since a mirror's listing may have no sizes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return get_hf_file_metadata(hf_hub_url(repository, name)).size or 0


def _download(repository: str, name: str, listener: Listener) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, name, tqdm_class=progress_bar(listener)))


def progress_bar(listener: Listener) -> Any:
    """A tqdm class for the hub's downloads, which reports to the listener and draws nothing."""
    from tqdm import tqdm

    class Reporting(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            self.done, self.size = options.get("initial") or 0, options.get("total") or 0
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            self.done += n or 0
            listener.progress("Downloading", int(self.done), int(self.size))

        def update_transfer(self, n: float | None = 1) -> None:
            """Given this method, the hub makes no second bar for a Xet download's bytes on the wire."""

        def set_transfer_postfix_str(self, text: str = "", refresh: bool = True) -> None:
            """Nor is their rate shown."""

    return Reporting


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
