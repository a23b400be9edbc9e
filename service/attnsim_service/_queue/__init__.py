"""The queue and its workers.

DBOS hands each job to one worker, in order, and keeps it if that worker dies. The `jobs` table is
what users see, and has the last word: only the attempt that holds a job's lease may end it.
"""
