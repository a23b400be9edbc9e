"""The service's commands, which `attnsim` finds as entry points.

`attnsim --help` loads them all, so each imports the store and the web server only when it runs:
SQLAlchemy and Flask take a second.
"""
