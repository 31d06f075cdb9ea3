"""What `pytest --nbval` compares, and what tests may take for granted."""

import signal

# A shell starts a background job with interrupts ignored, and tests of the stop button need them.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collectstart(collector):
    if collector.path.suffix == ".ipynb" and hasattr(collector, "skip_compare"):
        # A first run warns of things that later runs do not, such as building a font cache.
        collector.skip_compare += ("stderr",)
        # Solutions are saved without outputs, so they need only run without an error.
        collector.compare_outputs &= collector.path.parent.name == "lectures"


def pytest_itemcollected(item):
    # Jupyter hides the value of a cell that ends in a semicolon, but nbval does not.
    if hasattr(item, "cell") and item.cell.source.rstrip().endswith(";"):
        item.cell.source += "\npass"
