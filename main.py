"""Entry point: no subcommand opens the window."""

from pathlib import Path


def open_window(workspace: str | None, recording: Path | None) -> int:
    from gui.application import run

    return run(workspace, recording)


def main() -> None:
    from engine.commands.app import run

    run(open_window)


if __name__ == "__main__":
    main()
