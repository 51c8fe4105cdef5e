"""Typed doors to the C++ core, which nothing else imports."""
