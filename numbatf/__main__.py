"""`python -m numbatf` is the `numbatf` command."""

from numbatf.cli.commands import main

if __name__ == "__main__":
    main()
