"""``zsl app``."""

from argparse import Namespace
from typing import Any

from zslcore.cli.commands import add_command, add_method_files


def register(subparsers: Any) -> None:
    """Add ``zsl app``."""
    parser = add_command(subparsers, "app", _app)
    parser.add_argument("--port", type=int, metavar="N", help="the port (default: 8501, or the next free one)")
    parser.add_argument(
        "--host", metavar="ADDRESS", default="127.0.0.1", help="serve a classroom on this address, such as 0.0.0.0"
    )
    parser.add_argument("--data", metavar="FOLDER", help="offer the datasets in this folder")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_method_files(parser)


def _app(args: Namespace) -> None:
    """Open the app in a browser."""
    from zslcore.ui.launch import serve

    serve(args.port, args.host, args.data, browser=not args.no_browser)
