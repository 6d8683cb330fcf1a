"""`python -m oddsproof`."""

from oddsproof.cli import launch

if __name__ == "__main__":
    raise SystemExit(launch())
