"""The shipped games other than the market. A module here that defines rules is found by its `game` name."""
