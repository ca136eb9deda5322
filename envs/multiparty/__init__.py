"""Games of any number of seats, with simultaneous and private moves and several deals."""
