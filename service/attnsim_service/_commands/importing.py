"""`attnsim import`."""

from contextlib import closing
from pathlib import Path

import click

from attnsim_service._commands import common
from attnsim_service._errors import SetupError


@click.command("import")
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The decimal mark, where the table's numbers do not show it.",
)
@common.database_options
def import_command(
    table: Path, decimal: str | None, data: Path | None, database: str | None
) -> None:
    """Add Vitis results of evolved kernels to the service.

    TABLE has the columns of the "FPGA HLS Kernel Cost-Model Data" set: a CSV file, a pasted
    table, or a folder with one CSV file. Sources and reports in a kernels/ folder beside it come
    too. The rows are marked as Vitis's, and importing one again changes nothing.
    """
    from attnsim_service._dataset import importing
    from attnsim_service._dataset.table import read
    from attnsim_service._store.database import Database

    with common.explaining():
        if table.is_dir():
            found = sorted(table.glob("*.csv"))
            if len(found) != 1:
                raise SetupError(f"{table} holds {len(found)} CSV files; name the one to import")
            table = found[0]
        records = read(table, decimal)
        with closing(Database(common.database_url(data, database))) as opened:
            tally = importing.store(opened, records, table.parent)
    click.echo(f"Imported {tally.added} rows as Vitis's figures.")
    for count, remark in (
        (tally.known, "Already there"),
        (tally.with_source, "With their source"),
        (tally.ours, "Left out, since their figures are attnsim's own"),
    ):
        if count:
            click.echo(f"{remark}: {count}.")
