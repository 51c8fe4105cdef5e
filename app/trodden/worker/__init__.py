"""Runs the jobs that services queue."""
