"""What `pytest --nbval` compares."""


def pytest_collectstart(collector):
    if collector.path.suffix == ".ipynb" and hasattr(collector, "skip_compare"):
        # A first run warns of things that later runs do not, such as building a font cache.
        collector.skip_compare += ("stderr",)
        # Solutions are saved without outputs, so they need only run without an error.
        collector.compare_outputs &= collector.path.parent.name == "lectures"
