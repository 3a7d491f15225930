def pytest_collectstart(collector):
    # A dependency's new warning is no wrong result. Everything else that a cell prints is compared.
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("stderr",)
