"""Classification and regression. Each is defined in its own subpackage, and `registry.get_task` looks it up by name."""
