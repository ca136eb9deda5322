# A purchase with four terms. All the numbers are ours.
game: multi-issue
turns: 10
counterpart: [boulware, linear, conceder, anchorer]
teacher: tough-trader
story: A buyer and a supplier settle an order of pumps. The price is in dollars for each pump.
issues:
  price: {between: [90, 130], step: 10}
  delivery: [1 week, 2 weeks, 4 weeks, 8 weeks]
  warranty: [6 months, 1 year, 2 years, 3 years]
  payment: [upfront, net 30, net 60, net 90]
sides:
  buyer:
    story: If this falls through, you order from another supplier.
    worth:
      price: [12, 0]
      delivery: [12, 9, 5, 0]
      warranty: [0, 5, 9, 12]
      payment: [0, 5, 9, 12]
    weights: {price: [3, 6], delivery: [1, 6], warranty: [1, 6], payment: [1, 6]}
    outside_option: [30, 60]
  supplier:
    story: If this falls through, you sell the pumps to another customer.
    worth:
      price: [0, 12]
      delivery: [0, 5, 9, 12]
      warranty: [12, 9, 5, 0]
      payment: [12, 9, 5, 0]
    weights: {price: [3, 6], delivery: [1, 6], warranty: [1, 6], payment: [1, 6]}
    outside_option: [30, 60]
