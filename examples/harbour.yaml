# A commitments game of your own: haggler play --market examples/harbour.yaml
game: commitments
story: A town, a port and a fishing fleet plan a new harbour.
parties:
  town: [road, permit]
  port: [dredge, berths]
  fleet: [move]
goals:
  deep harbour:
    needs: {town: [permit], port: [dredge], fleet: [move]}
    values: {town: 12, port: 20, fleet: -6}
    all_or_nothing: true
  fish market:
    needs: {town: [road], port: [berths]}
    values: {town: -3, port: -4, fleet: 14}
order: [port, fleet, town]
passes: 2
