format: 1
reliability:
  loss_deals: {max: 2%, doubt: ignored, required: true}
