"""Commented configurations for `init`."""

from importlib.resources import files

from shoalcast.core.errors import NotFoundError, suggest


def preset_text(name: str) -> str:
    presets = {file.name.removesuffix(".toml"): file for file in files(__name__).iterdir() if ".toml" in file.name}
    if name not in presets:
        raise NotFoundError(f"There is no preset '{name}'. {suggest(name, presets)}")
    return presets[name].read_text("utf-8")
