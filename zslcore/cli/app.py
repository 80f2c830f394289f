"""``zsl app``."""

from argparse import Namespace
from typing import Any


def register(subparsers: Any) -> None:
    """Add ``zsl app``."""
    parser = subparsers.add_parser("app", help="open the app in a browser", description="Open the app in a browser.")
    parser.add_argument("--port", type=int, metavar="N", help="the port (default: 8501, or the next free one)")
    parser.add_argument(
        "--host", metavar="ADDRESS", default="127.0.0.1", help="serve a classroom on this address, such as 0.0.0.0"
    )
    parser.add_argument("--data", metavar="FOLDER", help="offer the datasets in this folder")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.set_defaults(handler=_app)


def _app(args: Namespace) -> None:
    from zslcore.ui.launch import serve

    serve(args.port, args.host, args.data, browser=not args.no_browser)
