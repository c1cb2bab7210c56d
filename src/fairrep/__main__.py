"""`python -m fairrep`, for where the `fairrep` script is not on the path."""

from fairrep.cli import main

main(prog_name="fairrep")
