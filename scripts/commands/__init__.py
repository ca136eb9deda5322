"""The `haggler` command's sub-commands."""
