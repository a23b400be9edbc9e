"""`python -m attnsim`."""

from attnsim._cli import main

main(prog_name="attnsim")
