# The default market in a mirror: one buyer with a budget faces three sellers. Their hidden costs run from 85% to 160%
# of the best price, and each first asks 175% of it. docs/how-to/procurement.md explains the mirror.
role: buyer
