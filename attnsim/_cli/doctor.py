import click


@click.command("doctor")
def command() -> None:
    """Install the native tools, and check that they work."""
    from attnsim._toolchain import tool

    for name in ("clang++", "verilator"):
        click.echo(tool(name))
