"""Every game in other frameworks, one module for each. None is imported until it is asked for."""
