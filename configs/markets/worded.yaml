# The default market in free text. Scripts choose the buyers' moves, and the seller's frozen base model words them.
dialect: dialogue
buyer_models: {player: base, max_tokens: 60}
personas: [plain, cooperative, competitive, begging, insulting]
