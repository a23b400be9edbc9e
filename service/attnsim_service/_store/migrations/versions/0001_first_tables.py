"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Create the tables of the first release."""
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("deflated", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "boards",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("entries", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("name", "origin"),
    )
    op.create_table(
        "jobs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("workload", sa.Text()),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("run", sa.Text()),
        sa.Column("iteration", sa.Integer()),
        sa.Column("program_id", sa.Text()),
        sa.Column("parent_id", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double()),
        sa.Column("finished_at", sa.Double()),
        sa.Column("request_key", sa.Text()),
        sa.Column("design_key", sa.Text()),
        sa.Column("cache_key", sa.Text()),
        sa.Column("cached", sa.Boolean(), nullable=False),
        sa.Column("lane", sa.Text()),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("queued_at", sa.Double()),
        sa.Column("workflow_id", sa.Text()),
        sa.Column("worker_id", sa.Text()),
        sa.Column("lease", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("touched_at", sa.Double()),
        sa.Column("progress", sa.JSON(none_as_null=True)),
        sa.Column("error", sa.Text()),
        sa.Column("status", sa.Text()),
        sa.Column("verified_by", sa.Text()),
        sa.Column("device", sa.Text()),
        sa.Column("fits_device", sa.Boolean()),
        sa.Column("objective_us", sa.Double()),
        sa.Column("latency_cycles", sa.BigInteger()),
        sa.Column("clock_estimated_ns", sa.Double()),
        sa.Column("dsp", sa.BigInteger()),
        sa.Column("bram_18k", sa.BigInteger()),
        sa.Column("lut", sa.BigInteger()),
        sa.Column("ff", sa.BigInteger()),
        sa.Column("uram", sa.BigInteger()),
        sa.Column("peak_util_pct", sa.Double()),
        sa.Column("board", sa.Integer()),
        sa.Column("standing", sa.Text()),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("jobs_by_board", "jobs", ["board", "standing", "number"])
    op.create_index("jobs_by_cache_key", "jobs", ["cache_key", "number"])
    op.create_index("jobs_by_design", "jobs", ["design_key"])
    op.create_index("jobs_by_origin", "jobs", ["origin", "number"])
    op.create_index("jobs_by_parent", "jobs", ["parent_id", "number"])
    op.create_index("jobs_by_program", "jobs", ["program_id", "number"])
    op.create_index("jobs_by_rank", "jobs", ["board", "standing", "objective_us", "number"])
    op.create_index("jobs_by_run", "jobs", ["run", "number"])
    op.create_index("jobs_by_state", "jobs", ["state", "number"])
    op.create_index("jobs_by_status", "jobs", ["status", "number"])
    op.create_index("jobs_by_workload", "jobs", ["workload", "number"])
    op.create_table(
        "runs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("jobs", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "origin"),
    )
    op.create_index("runs_by_time", "runs", ["updated_at"])
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("alive_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "files",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"],
            ["blobs.digest"],
        ),
        sa.ForeignKeyConstraint(
            ["job"],
            ["jobs.number"],
        ),
        sa.PrimaryKeyConstraint("job", "role", "name"),
    )
    op.create_table(
        "fronts",
        sa.Column("board", sa.Integer(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("objective_us", sa.Double(), nullable=False),
        sa.Column("amount", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["board"],
            ["boards.number"],
        ),
        sa.ForeignKeyConstraint(
            ["job"],
            ["jobs.number"],
        ),
        sa.PrimaryKeyConstraint("board", "measure", "job"),
    )
    op.create_table(
        "reports",
        sa.Column("job", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job"],
            ["jobs.number"],
        ),
        sa.PrimaryKeyConstraint("job"),
    )
