"""The C++ core. Each submodule is one file of native/bindings."""
