"""Remake requirements.lock, and prove that it resolves to wheels everywhere: `python -m launcher.lock [UV OPTIONS]`.

Pins stay as they are unless pyproject.toml forces a change, or `--upgrade` or `--upgrade-package NAME` asks for one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from launcher.environment import BUILD_TOOLS, ROOT, TORCH, Environment

HEADER = "# The tested versions, as constraints for pip. Remake this file with: python -m launcher.lock\n"
HAS_TORCH = "python_version < '3.15' and (sys_platform != 'darwin' or platform_machine != 'x86_64')"
INTEL_MAC = "x86_64-apple-darwin"
NEWEST_PYTHON = {
    "x86_64-manylinux_2_28": 15,
    "aarch64-manylinux_2_28": 15,
    "x86_64-pc-windows-msvc": 15,
    "aarch64-apple-darwin": 15,
    INTEL_MAC: 13,
}


def resolve(*options: str, with_torch: bool = True) -> list[str]:
    """The pins that uv chooses for the project with all its extras, from wheels alone."""
    extras = [f"--extra={name}" for name in Environment(ROOT).project["optional-dependencies"] if name != "torch"]
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "-", *extras, *options]
    result = subprocess.run(
        [*command, "--only-binary=:all:", "--no-header", "--no-annotate", "--system-certs"],
        input="\n".join([*BUILD_TOOLS, f"{TORCH}; {HAS_TORCH}" if with_torch else ""]),
        capture_output=True,
        encoding="utf-8",
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0" if with_torch else "13.0"},
        check=False,
    )
    if result.returncode:
        sys.exit(f"{' '.join(options)}\n{result.stderr}")
    return result.stdout.splitlines()


def main() -> None:
    lock = ROOT / "requirements.lock"
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "pins.txt")
        draft.write_bytes(lock.read_bytes() if lock.exists() else b"")  # uv keeps the pins that it finds there
        pins = resolve("--universal", "--python-version=3.11", f"--output-file={draft}", *sys.argv[1:])
        locked = {pin.split(" ;")[0] for pin in pins}
        for platform, newest in NEWEST_PYTHON.items():
            for minor in range(11, newest + 1):
                target = [f"--python-platform={platform}", f"--python-version=3.{minor}", f"--constraints={draft}"]
                chosen = set(resolve(*target, with_torch=False)) | set(resolve(*target))
                if loose := chosen - locked:
                    sys.exit(f"The lock leaves {sorted(loose)} unpinned for Python 3.{minor} on {platform}.")
                print(f"{platform}, Python 3.{minor}: {len(chosen)} wheels")
    lock.write_text(HEADER + "\n".join(pins) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
