"""Makes `python -m annotator` run the command."""

from annotator.cli import main

if __name__ == "__main__":
    main()
