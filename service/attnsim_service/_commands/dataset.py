"""`attnsim import` and `attnsim export`."""

from collections.abc import Iterator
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


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--out", "-o", type=click.Path(dir_okay=False, path_type=Path), help="As FILE.")
@click.option("--origin", type=click.Choice(["attnsim", "vitis"]), help="Only these figures.")
@click.option("--workload", help="Only this workload.")
@click.option("--run", help="Only this run.")
@click.option("--kernels", is_flag=True, help="Write sources and reports to kernels/ beside FILE.")
@common.database_options
def export_command(
    file: Path | None,
    out: Path | None,
    kernels: bool,
    data: Path | None,
    database: str | None,
    **filters: str | None,
) -> None:
    """Write the service's results as CSV, in the columns that `import` reads.

    They go to FILE, or else to standard output. A row of attnsim's own figures has the split
    `attnsim`, and has_csynth False.
    """
    from attnsim_service._dataset import exporting
    from attnsim_service._dataset.columns import Cell
    from attnsim_service._store.database import Database

    file = file or out
    if kernels and file is None:
        raise click.UsageError("--kernels needs FILE, beside which they are written")
    url = common.database_url(data, database)
    if database is None and not Path(url.removeprefix("sqlite:///")).exists():
        raise common.BadSetup(f"there is no database at {url}; see --data")
    equal = {column: value for column, value in filters.items() if value is not None}

    with common.explaining(), closing(Database(url)) as opened:

        def table() -> Iterator[dict[str, Cell]]:
            for job, cells in exporting.rows(opened, equal):
                if kernels and file is not None:
                    cells |= exporting.write_kernel(opened, job, file.parent)
                yield cells

        lines = (line.encode(errors="replace") for line in exporting.csv_lines(table()))
        if file is None:
            for line in lines:
                click.echo(line, nl=False)
            return
        try:
            with file.open("wb") as stream:
                stream.writelines(lines)
        except OSError as error:
            raise SetupError(f"{error.filename or file}: {error.strerror}") from None
