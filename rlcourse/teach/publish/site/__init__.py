"""The static website. `build` runs Sphinx; the other modules are its settings and extensions."""
