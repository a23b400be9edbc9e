"""Alembic's entry point. `Database` hands it a connection that already holds the lock."""

from alembic import context

from attnsim_service._store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
