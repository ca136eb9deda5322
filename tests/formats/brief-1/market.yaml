game: multi-issue
role: buyer
counterpart: {boulware: 1.0, linear: 1.0, conceder: 1.0, anchorer: 1.0}
teacher: tough-trader
story: A buyer and a supplier settle an order of pumps. The price is in dollars for
  each pump.
issues:
  price:
    between: [90, 130]
    step: 10
  delivery:
    options: [1 week, 2 weeks, 4 weeks, 8 weeks]
  warranty:
    options: [6 months, 1 year, 2 years, 3 years]
  payment:
    options: [upfront, net 30, net 60, net 90]
sides:
  buyer:
    story: If this falls through, you order from another supplier.
    worth:
      price: [12.0, 0.0]
      delivery: [12.0, 9.0, 5.0, 0.0]
      warranty: [0.0, 5.0, 9.0, 12.0]
      payment: [0.0, 5.0, 9.0, 12.0]
    weights: {price: 39, delivery: 10, warranty: 28, payment: 23}
    status_quo: {price: '110', delivery: 2 weeks, warranty: 2 years, payment: net
        60}
  supplier:
    story: If this falls through, you sell the pumps to another customer.
    worth:
      price: [0.0, 12.0]
      delivery: [0.0, 5.0, 9.0, 12.0]
      warranty: [12.0, 9.0, 5.0, 0.0]
      payment: [12.0, 9.0, 5.0, 0.0]
    weights:
      price: [21, 42]
      delivery: [7, 42]
      warranty: [7, 42]
      payment: [7, 42]
    outside_option: [210, 420]
