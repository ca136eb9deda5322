"""From a command line or a recipe to a checked run with its model loaded."""
