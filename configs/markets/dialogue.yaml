# The default market, played in free text and real money.
dialect: dialogue
