# Punjabi. The translation is model-written and unchecked: no speaker has read it. english.yaml explains the form.
format: 1
name: Punjabi
translation: model-written and unchecked
digits: "੦੧੨੩੪੫੬੭੮੯"
full_stop: "।"
request: "ਦੂਜੀ ਧਿਰ ਨਾਲ ਪੰਜਾਬੀ ਵਿੱਚ, ਗੁਰਮੁਖੀ ਲਿਪੀ ਵਿੱਚ ਗੱਲ ਕਰੋ। ਟੈਗ, ਚਾਲ ਦੇ ਸ਼ਬਦ ਅਤੇ ਨਾਂ ਬਿਲਕੁਲ ਉਵੇਂ ਹੀ ਲਿਖੋ ਜਿਵੇਂ ਇੱਥੇ ਦਿਖਾਏ ਗਏ ਹਨ।"
roles:
  seller: ਵਿਕਰੇਤਾ
  buyer: ਖਰੀਦਦਾਰ
  proposer: ਪ੍ਰਸਤਾਵਕ
  responder: ਉੱਤਰਦਾਤਾ
  farmer: ਕਿਸਾਨ
  forester: ਵਣਪਾਲ
  camper: ਕੈਂਪਰ
  neighbour: ਗੁਆਂਢੀ
phrases:
  # The market, as its seller
  "You are selling one item.":
    "ਤੁਸੀਂ ਇੱਕ ਚੀਜ਼ ਵੇਚ ਰਹੇ ਹੋ।"
  "There are {number} buyers with private budgets, and each hears only what you say to it.":
    "{number} ਖਰੀਦਦਾਰ ਹਨ, ਜਿਨ੍ਹਾਂ ਦੇ ਬਜਟ ਗੁਪਤ ਹਨ, ਅਤੇ ਹਰ ਖਰੀਦਦਾਰ ਸਿਰਫ਼ ਉਹੀ ਸੁਣਦਾ ਹੈ ਜੋ ਤੁਸੀਂ ਉਸ ਨੂੰ ਕਹਿੰਦੇ ਹੋ।"
  "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid.":
    "ਤੁਸੀਂ ਕੁੱਲ {number} ਸੁਨੇਹੇ ਭੇਜ ਸਕਦੇ ਹੋ, ਅਤੇ ਕਿਸੇ ਇੱਕ ਖਰੀਦਦਾਰ ਨੂੰ {number2}; ਉਸ ਤੋਂ ਬਾਅਦ ਉਹ ਖਰੀਦਦਾਰ ਬਾਹਰ ਹੋ ਜਾਂਦਾ ਹੈ ਅਤੇ ਉਸ ਦੀ ਬੋਲੀ ਵੀ।"
  "A deal scores (price - cost) / (list price - cost), at most 1.":
    "ਸੌਦਾ ਹੋਣ ਉੱਤੇ (ਕੀਮਤ - ਲਾਗਤ) / (ਸੂਚੀ ਮੁੱਲ - ਲਾਗਤ) ਅੰਕ ਮਿਲਦੇ ਹਨ, ਵੱਧ ਤੋਂ ਵੱਧ 1।"
  "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:":
    "ਆਪਣੀ ਲਾਗਤ ਤੋਂ ਘੱਟ ਕੀਮਤ ਪੇਸ਼ ਕਰਨ ਜਾਂ ਮੰਨਣ ਉੱਤੇ, ਬਾਹਰ ਹੋ ਚੁੱਕੇ ਖਰੀਦਦਾਰ ਨਾਲ ਗੱਲ ਕਰਨ ਉੱਤੇ, ਜਾਂ ਇਸ ਤੋਂ ਬਿਨਾਂ ਕਿਸੇ ਹੋਰ ਰੂਪ ਵਿੱਚ ਜਵਾਬ ਦੇਣ ਉੱਤੇ ਤੁਹਾਨੂੰ -1 ਅੰਕ ਮਿਲਦਾ ਹੈ:"
  "<talk>what that buyer reads</talk>":
    "<talk>ਜੋ ਉਹ ਖਰੀਦਦਾਰ ਪੜ੍ਹੇਗਾ</talk>"
  'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.':
    'ਕੀਮਤ ਪੇਸ਼ ਕਰਨ ਦੀ ਚਾਲ "[SELL] {money}" ਹੈ, ਉਸ ਖਰੀਦਦਾਰ ਦੀ ਮੌਜੂਦਾ ਬੋਲੀ ਠੀਕ ਉਸੇ ਕੀਮਤ ਉੱਤੇ ਮੰਨਣ ਦੀ "[DEAL] {money2}", ਅਤੇ ਖੇਡ ਖ਼ਤਮ ਕਰਨ ਦੀ "[QUIT]"।'
  "List price: {money}.":
    "ਸੂਚੀ ਮੁੱਲ: {money}।"
  "Your private cost: {money}.":
    "ਤੁਹਾਡੀ ਗੁਪਤ ਲਾਗਤ: {money}।"
  "{name} bids {money}.":
    "{name} ਨੇ {money} ਦੀ ਬੋਲੀ ਲਾਈ।"
  "Standing bids:":
    "ਮੌਜੂਦਾ ਬੋਲੀਆਂ:"
  "I can sell it for {money}.":
    "ਮੈਂ ਇਹ {money} ਵਿੱਚ ਵੇਚ ਸਕਦਾ ਹਾਂ।"
  "I will keep it for now.":
    "ਹਾਲੇ ਮੈਂ ਇਹ ਆਪਣੇ ਕੋਲ ਹੀ ਰੱਖਾਂਗਾ।"

  # The market, as its buyer
  "You are buying one item.":
    "ਤੁਸੀਂ ਇੱਕ ਚੀਜ਼ ਖਰੀਦ ਰਹੇ ਹੋ।"
  "There are {number} sellers with private costs, and each hears only what you say to it.":
    "{number} ਵਿਕਰੇਤਾ ਹਨ, ਜਿਨ੍ਹਾਂ ਦੀਆਂ ਲਾਗਤਾਂ ਗੁਪਤ ਹਨ, ਅਤੇ ਹਰ ਵਿਕਰੇਤਾ ਸਿਰਫ਼ ਉਹੀ ਸੁਣਦਾ ਹੈ ਜੋ ਤੁਸੀਂ ਉਸ ਨੂੰ ਕਹਿੰਦੇ ਹੋ।"
  "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask.":
    "ਤੁਸੀਂ ਕੁੱਲ {number} ਸੁਨੇਹੇ ਭੇਜ ਸਕਦੇ ਹੋ, ਅਤੇ ਕਿਸੇ ਇੱਕ ਵਿਕਰੇਤਾ ਨੂੰ {number2}; ਉਸ ਤੋਂ ਬਾਅਦ ਉਹ ਵਿਕਰੇਤਾ ਬਾਹਰ ਹੋ ਜਾਂਦਾ ਹੈ ਅਤੇ ਉਸ ਦੀ ਮੰਗ ਵੀ।"
  "A deal scores (budget - price) / (budget - best price), at most 1.":
    "ਸੌਦਾ ਹੋਣ ਉੱਤੇ (ਬਜਟ - ਕੀਮਤ) / (ਬਜਟ - ਸਭ ਤੋਂ ਵਧੀਆ ਕੀਮਤ) ਅੰਕ ਮਿਲਦੇ ਹਨ, ਵੱਧ ਤੋਂ ਵੱਧ 1।"
  "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:":
    "ਆਪਣੇ ਬਜਟ ਤੋਂ ਵੱਧ ਕੀਮਤ ਪੇਸ਼ ਕਰਨ ਜਾਂ ਮੰਨਣ ਉੱਤੇ, ਬਾਹਰ ਹੋ ਚੁੱਕੇ ਵਿਕਰੇਤਾ ਨਾਲ ਗੱਲ ਕਰਨ ਉੱਤੇ, ਜਾਂ ਇਸ ਤੋਂ ਬਿਨਾਂ ਕਿਸੇ ਹੋਰ ਰੂਪ ਵਿੱਚ ਜਵਾਬ ਦੇਣ ਉੱਤੇ ਤੁਹਾਨੂੰ -1 ਅੰਕ ਮਿਲਦਾ ਹੈ:"
  "<talk>what that seller reads</talk>":
    "<talk>ਜੋ ਉਹ ਵਿਕਰੇਤਾ ਪੜ੍ਹੇਗਾ</talk>"
  'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.':
    'ਕੀਮਤ ਪੇਸ਼ ਕਰਨ ਦੀ ਚਾਲ "[BUY] {money}" ਹੈ, ਉਸ ਵਿਕਰੇਤਾ ਦੀ ਮੌਜੂਦਾ ਮੰਗ ਠੀਕ ਉਸੇ ਕੀਮਤ ਉੱਤੇ ਮੰਨਣ ਦੀ "[DEAL] {money2}", ਅਤੇ ਖੇਡ ਖ਼ਤਮ ਕਰਨ ਦੀ "[QUIT]"।'
  "Best price: {money}.":
    "ਸਭ ਤੋਂ ਵਧੀਆ ਕੀਮਤ: {money}।"
  "Your private budget: {money}.":
    "ਤੁਹਾਡਾ ਗੁਪਤ ਬਜਟ: {money}।"
  "{name} asks {money}.":
    "{name} ਨੇ {money} ਮੰਗੇ।"
  "Standing asks:":
    "ਮੌਜੂਦਾ ਮੰਗਾਂ:"
  "I can pay {money}.":
    "ਮੈਂ {money} ਦੇ ਸਕਦਾ ਹਾਂ।"
  "I will do without for now.":
    "ਹਾਲੇ ਮੈਂ ਇਸ ਤੋਂ ਬਿਨਾਂ ਹੀ ਸਾਰ ਲਵਾਂਗਾ।"

  # The market, in either role
  "The first deal ends the game.":
    "ਪਹਿਲਾ ਸੌਦਾ ਹੁੰਦਿਆਂ ਹੀ ਖੇਡ ਖ਼ਤਮ ਹੋ ਜਾਂਦੀ ਹੈ।"
  "Each message after your first multiplies that score by {number}.":
    "ਤੁਹਾਡੇ ਪਹਿਲੇ ਸੁਨੇਹੇ ਤੋਂ ਬਾਅਦ ਹਰ ਸੁਨੇਹੇ ਉੱਤੇ ਇਹ ਅੰਕ {number} ਨਾਲ ਗੁਣਾ ਹੋ ਜਾਂਦੇ ਹਨ।"
  "No deal scores 0.":
    "ਸੌਦਾ ਨਾ ਹੋਣ ਉੱਤੇ 0 ਅੰਕ ਮਿਲਦੇ ਹਨ।"
  "Item:":
    "ਚੀਜ਼:"
  "Description:":
    "ਵੇਰਵਾ:"
  "{name} has left.":
    "{name} ਜਾ ਚੁੱਕਾ ਹੈ।"
  "({number} left)":
    "({number} ਬਾਕੀ)"
  "Messages left in all: {number}.":
    "ਕੁੱਲ ਬਾਕੀ ਸੁਨੇਹੇ: {number}।"
  "It's a deal.":
    "ਸੌਦਾ ਪੱਕਾ।"

  # Every game
  "<thought>private reasoning</thought>":
    "<thought>ਨਿੱਜੀ ਸੋਚ-ਵਿਚਾਰ</thought>"
  "<action>one action</action>":
    "<action>ਇੱਕ ਚਾਲ</action>"
  "Only the action binds.":
    "ਤੁਸੀਂ ਸਿਰਫ਼ ਚਾਲ ਦੇ ਹੀ ਪਾਬੰਦ ਹੋ।"
  "Messages left: {number}.":
    "ਬਾਕੀ ਸੁਨੇਹੇ: {number}।"

  # Every two-sided game
  "You take turns, for at most {number} messages between you.":
    "ਤੁਸੀਂ ਦੋਵੇਂ ਵਾਰੋ-ਵਾਰੀ ਸੁਨੇਹੇ ਭੇਜਦੇ ਹੋ, ਦੋਵਾਂ ਦੇ ਮਿਲਾ ਕੇ ਵੱਧ ਤੋਂ ਵੱਧ {number}।"
  "Each message makes an offer, accepts the offer just made, or quits.":
    "ਹਰ ਸੁਨੇਹੇ ਵਿੱਚ ਜਾਂ ਤਾਂ ਪੇਸ਼ਕਸ਼ ਕੀਤੀ ਜਾਂਦੀ ਹੈ, ਜਾਂ ਹੁਣੇ ਮਿਲੀ ਪੇਸ਼ਕਸ਼ ਮੰਨੀ ਜਾਂਦੀ ਹੈ, ਜਾਂ ਖੇਡ ਛੱਡੀ ਜਾਂਦੀ ਹੈ।"
  "No deal scores 0, and a deal scores more the more you gain by it.":
    "ਸੌਦਾ ਨਾ ਹੋਣ ਉੱਤੇ 0 ਅੰਕ ਮਿਲਦੇ ਹਨ, ਅਤੇ ਸੌਦੇ ਤੋਂ ਤੁਹਾਨੂੰ ਜਿੰਨਾ ਵੱਧ ਲਾਭ ਹੋਵੇ, ਓਨੇ ਵੱਧ ਅੰਕ ਮਿਲਦੇ ਹਨ।"
  "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:":
    "ਜਿਹੜਾ ਸੌਦਾ ਤੁਹਾਡੇ ਲਈ ਸੌਦਾ ਨਾ ਹੋਣ ਨਾਲੋਂ ਵੀ ਮਾੜਾ ਹੋਵੇ, ਉਸ ਨੂੰ ਪੇਸ਼ ਕਰਨ ਜਾਂ ਮੰਨਣ ਉੱਤੇ, ਜਾਂ ਇਸ ਤੋਂ ਬਿਨਾਂ ਕਿਸੇ ਹੋਰ ਰੂਪ ਵਿੱਚ ਜਵਾਬ ਦੇਣ ਉੱਤੇ ਤੁਹਾਨੂੰ -1 ਅੰਕ ਮਿਲਦਾ ਹੈ:"
  "<talk>what the other side reads</talk>":
    "<talk>ਜੋ ਦੂਜੀ ਧਿਰ ਪੜ੍ਹੇਗੀ</talk>"
  "<talk>leave this empty</talk>":
    "<talk>ਇਸ ਨੂੰ ਖਾਲੀ ਛੱਡੋ</talk>"
  'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".':
    'ਚਾਲ "[OFFER] {deal}", "[ACCEPT]" ਜਾਂ "[QUIT]" ਹੁੰਦੀ ਹੈ।'
  "In an offer,":
    "ਪੇਸ਼ਕਸ਼ ਵਿੱਚ,"
  "{name} is a whole number from {number} to {number2}":
    "{name} {number} ਤੋਂ {number2} ਤੱਕ ਦਾ ਕੋਈ ਪੂਰਨ ਅੰਕ ਹੈ"
  ", in steps of {number}":
    ", {number} ਦੇ ਫ਼ਰਕ ਨਾਲ"
  "{name} is one of {name2}":
    "{name} ਇਨ੍ਹਾਂ ਵਿੱਚੋਂ ਇੱਕ ਹੈ: {name2}"
  "You are the {role}.":
    "ਤੁਸੀਂ {role} ਹੋ।"
  "The {role} offers {deal}.":
    "{role} ਦੀ ਪੇਸ਼ਕਸ਼ ਹੈ: {deal}।"
  "Messages left between you: {number}.":
    "ਤੁਹਾਡੇ ਦੋਵਾਂ ਦੇ ਮਿਲਾ ਕੇ ਬਾਕੀ ਸੁਨੇਹੇ: {number}।"
  "This is the last, so an offer would go unanswered.":
    "ਇਹ ਆਖ਼ਰੀ ਸੁਨੇਹਾ ਹੈ, ਇਸ ਲਈ ਨਵੀਂ ਪੇਸ਼ਕਸ਼ ਦਾ ਕੋਈ ਜਵਾਬ ਨਹੀਂ ਆਵੇਗਾ।"

  # Bargaining over one price
  "A seller and a buyer settle the price of one item.":
    "ਇੱਕ ਵਿਕਰੇਤਾ ਅਤੇ ਇੱਕ ਖਰੀਦਦਾਰ ਇੱਕ ਚੀਜ਼ ਦੀ ਕੀਮਤ ਤੈਅ ਕਰਦੇ ਹਨ।"
  "The seller gains the price less its cost, and the buyer its value less the price.":
    "ਵਿਕਰੇਤਾ ਦਾ ਲਾਭ ਹੈ ਕੀਮਤ ਵਿੱਚੋਂ ਉਸ ਦੀ ਲਾਗਤ ਘਟਾ ਕੇ, ਅਤੇ ਖਰੀਦਦਾਰ ਦਾ ਲਾਭ ਹੈ ਉਸ ਲਈ ਚੀਜ਼ ਦੇ ਮੁੱਲ ਵਿੱਚੋਂ ਕੀਮਤ ਘਟਾ ਕੇ।"
  "Neither is told the other's limit.":
    "ਕਿਸੇ ਨੂੰ ਵੀ ਦੂਜੇ ਦੀ ਹੱਦ ਨਹੀਂ ਦੱਸੀ ਜਾਂਦੀ।"
  "There may be nothing to gain.":
    "ਹੋ ਸਕਦਾ ਹੈ ਕਿ ਲਾਭ ਦੀ ਕੋਈ ਗੁੰਜਾਇਸ਼ ਹੀ ਨਾ ਹੋਵੇ।"
  "Prices are percentages of the list price.":
    "ਕੀਮਤਾਂ ਸੂਚੀ ਮੁੱਲ ਦੇ ਪ੍ਰਤੀਸ਼ਤ ਵਿੱਚ ਹਨ।"
  "Each offer that is passed over multiplies both gains by {number}.":
    "ਹਰ ਠੁਕਰਾਈ ਗਈ ਪੇਸ਼ਕਸ਼ ਉੱਤੇ ਦੋਵਾਂ ਦਾ ਲਾਭ {number} ਨਾਲ ਗੁਣਾ ਹੋ ਜਾਂਦਾ ਹੈ।"
  "Your cost is {number}.":
    "ਤੁਹਾਡੀ ਲਾਗਤ {number} ਹੈ।"
  "Your value is {number}.":
    "ਤੁਹਾਡੇ ਲਈ ਚੀਜ਼ ਦਾ ਮੁੱਲ {number} ਹੈ।"
  "The item is <item>{text}</item>, listed at {money}.":
    "ਚੀਜ਼ <item>{text}</item> ਹੈ, ਜਿਸ ਦਾ ਸੂਚੀ ਮੁੱਲ {money} ਹੈ।"
  "Your cost is {number}% of that.":
    "ਤੁਹਾਡੀ ਲਾਗਤ ਉਸ ਦਾ {number}% ਹੈ।"
  "Your value is {number}% of that.":
    "ਤੁਹਾਡੇ ਲਈ ਚੀਜ਼ ਦਾ ਮੁੱਲ ਉਸ ਦਾ {number}% ਹੈ।"
  "A proposer and a responder split {number}.":
    "ਇੱਕ ਪ੍ਰਸਤਾਵਕ ਅਤੇ ਇੱਕ ਉੱਤਰਦਾਤਾ ਆਪਸ ਵਿੱਚ {number} ਵੰਡਦੇ ਹਨ।"
  "The responder gets what the proposer does not.":
    "ਜੋ ਪ੍ਰਸਤਾਵਕ ਨੂੰ ਨਹੀਂ ਮਿਲਦਾ, ਉਹ ਉੱਤਰਦਾਤਾ ਨੂੰ ਮਿਲਦਾ ਹੈ।"
  "You get proposer_gets.":
    "ਤੁਹਾਨੂੰ proposer_gets ਮਿਲਦਾ ਹੈ।"
  "You get {number} less proposer_gets.":
    "{number} ਵਿੱਚੋਂ proposer_gets ਘਟਾ ਕੇ ਜੋ ਬਚੇ, ਉਹ ਤੁਹਾਨੂੰ ਮਿਲਦਾ ਹੈ।"
  "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=...":
    "ਨਿੱਜੀ: ਦੂਜੀ ਧਿਰ ਦੀ ਹੱਦ, 0 ਤੋਂ 1 ਵਿਚਕਾਰ ਉਸ ਦੀ ਕਾਹਲ ਅਤੇ ਹਰ ਰਵੱਈਏ ਦੀ ਸੰਭਾਵਨਾ ਬਾਰੇ ਤੁਹਾਡਾ ਅੰਦਾਜ਼ਾ, ਇਸ ਤਰ੍ਹਾਂ: limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."

  # Bargaining over several issues
  "Your points are the sum, over the issues, of your private weight times the worth.":
    "ਹਰ ਮੁੱਦੇ ਦੇ ਮੁੱਲ ਨੂੰ ਤੁਹਾਡੇ ਗੁਪਤ ਭਾਰ ਨਾਲ ਗੁਣਾ ਕਰ ਕੇ ਜੋੜਨ ਨਾਲ ਤੁਹਾਡੇ ਪੁਆਇੰਟ ਬਣਦੇ ਹਨ।"
  "Where units are split, the number that you read or write is how many you get.":
    "ਜਿੱਥੇ ਇਕਾਈਆਂ ਵੰਡੀਆਂ ਜਾਂਦੀਆਂ ਹਨ, ਉੱਥੇ ਜਿਹੜੀ ਗਿਣਤੀ ਤੁਸੀਂ ਪੜ੍ਹਦੇ ਜਾਂ ਲਿਖਦੇ ਹੋ, ਓਨੀਆਂ ਇਕਾਈਆਂ ਤੁਹਾਨੂੰ ਮਿਲਦੀਆਂ ਹਨ।"
  "Worth to either side:":
    "ਦੋਵਾਂ ਵਿੱਚੋਂ ਹਰ ਧਿਰ ਲਈ ਮੁੱਲ:"
  "Worth to the {role}:":
    "{role} ਲਈ ਮੁੱਲ:"
  "{name}, {number} a unit":
    "{name}, ਪ੍ਰਤੀ ਇਕਾਈ {number}"
  "{name} gives {number}":
    "{name} ਉੱਤੇ {number}"
  ", and in proportion between":
    ", ਅਤੇ ਇਨ੍ਹਾਂ ਵਿਚਕਾਰ ਉਸੇ ਅਨੁਪਾਤ ਵਿੱਚ"
  "Your points, with your weights applied:":
    "ਤੁਹਾਡੇ ਭਾਰ ਲਾਉਣ ਤੋਂ ਬਾਅਦ ਤੁਹਾਡੇ ਪੁਆਇੰਟ:"
  "No deal gives you {number} points.":
    "ਸੌਦਾ ਨਾ ਹੋਣ ਉੱਤੇ ਤੁਹਾਨੂੰ {number} ਪੁਆਇੰਟ ਮਿਲਦੇ ਹਨ।"
  "The {role}'s points:":
    "{role} ਦੇ ਪੁਆਇੰਟ:"
  "private: the names of the issues, from the one that the other side cares about most to the least":
    "ਨਿੱਜੀ: ਮੁੱਦਿਆਂ ਦੇ ਨਾਂ, ਦੂਜੀ ਧਿਰ ਲਈ ਸਭ ਤੋਂ ਵੱਧ ਜ਼ਰੂਰੀ ਤੋਂ ਸਭ ਤੋਂ ਘੱਟ ਜ਼ਰੂਰੀ ਦੇ ਕ੍ਰਮ ਵਿੱਚ"
  "private: before an offer, what you give up in it and what you get for that":
    "ਨਿੱਜੀ: ਪੇਸ਼ਕਸ਼ ਤੋਂ ਪਹਿਲਾਂ, ਉਸ ਵਿੱਚ ਤੁਸੀਂ ਕੀ ਛੱਡ ਰਹੇ ਹੋ ਅਤੇ ਬਦਲੇ ਵਿੱਚ ਕੀ ਲੈ ਰਹੇ ਹੋ"
  "Two campers share out three packages each of food, water and firewood.":
    "ਦੋ ਕੈਂਪਰ ਖਾਣੇ (food), ਪਾਣੀ (water) ਅਤੇ ਬਾਲਣ (firewood) ਦੇ ਤਿੰਨ-ਤਿੰਨ ਪੈਕਟ ਆਪਸ ਵਿੱਚ ਵੰਡਦੇ ਹਨ।"
  "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber.":
    "ਇੱਕ ਕਿਸਾਨ ਕੋਲ 25 ਅਨਾਜ (grain) ਅਤੇ 5 ਲੱਕੜ (timber) ਹੈ, ਅਤੇ ਇੱਕ ਵਣਪਾਲ ਕੋਲ 5 ਅਨਾਜ ਅਤੇ 25 ਲੱਕੜ।"
  "They settle what each ends up with.":
    "ਉਹ ਤੈਅ ਕਰਦੇ ਹਨ ਕਿ ਅਖ਼ੀਰ ਵਿੱਚ ਕਿਸ ਕੋਲ ਕਿੰਨਾ ਰਹੇਗਾ।"
  "With no deal, each keeps what it holds.":
    "ਸੌਦਾ ਨਾ ਹੋਣ ਉੱਤੇ ਜਿਸ ਕੋਲ ਜੋ ਹੈ, ਉਹ ਉਸੇ ਕੋਲ ਰਹਿੰਦਾ ਹੈ।"
