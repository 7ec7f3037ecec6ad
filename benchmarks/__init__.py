"""Time the plugin beside its baselines. Run with `make benchmark`."""
