# The market `worded`, cut down to what a small model can train on with a CPU.
dialect: dialogue
buyers: 2
turns: 3
turns_per_buyer: 2
buyer_models: {player: base, max_tokens: 24}
personas: [plain, cooperative, competitive, begging, insulting]
