# The template for a language: copy this file, and translate the second line of each phrase. docs/reference/languages.md has more.
# `language: english` is the plain game, and uses none of this file's text.
#
# Keep every <tag>, [KEYWORD] and {placeholder}, in any order. Write numbers as they are here; they are shown in `digits`.
# A placeholder is {number}, {money}, {role}, {name}, {deal} or {text}. A second of one kind is {number2}, and so on.
# For a game of your own, add its sentences. What has no phrase stays in English.
format: 1
name: English
translation: the original  # who wrote yours, and who checked it; an audit shows this
digits: "0123456789"
full_stop: "."
request: "Talk to the other side in English. Write tags, action keywords and names exactly as they are shown here."
roles:
  seller: seller
  buyer: buyer
  proposer: proposer
  responder: responder
  farmer: farmer
  forester: forester
  camper: camper
  neighbour: neighbour
phrases:
  # The market, as its seller
  "You are selling one item.":
    "You are selling one item."
  "There are {number} buyers with private budgets, and each hears only what you say to it.":
    "There are {number} buyers with private budgets, and each hears only what you say to it."
  "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid.":
    "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid."
  "A deal scores (price - cost) / (list price - cost), at most 1.":
    "A deal scores (price - cost) / (list price - cost), at most 1."
  "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:":
    "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:"
  "<talk>what that buyer reads</talk>":
    "<talk>what that buyer reads</talk>"
  'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.':
    'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.'
  "List price: {money}.":
    "List price: {money}."
  "Your private cost: {money}.":
    "Your private cost: {money}."
  "{name} bids {money}.":
    "{name} bids {money}."
  "Standing bids:":
    "Standing bids:"
  "I can sell it for {money}.":
    "I can sell it for {money}."
  "I will keep it for now.":
    "I will keep it for now."

  # The market, as its buyer
  "You are buying one item.":
    "You are buying one item."
  "There are {number} sellers with private costs, and each hears only what you say to it.":
    "There are {number} sellers with private costs, and each hears only what you say to it."
  "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask.":
    "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask."
  "A deal scores (budget - price) / (budget - best price), at most 1.":
    "A deal scores (budget - price) / (budget - best price), at most 1."
  "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:":
    "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:"
  "<talk>what that seller reads</talk>":
    "<talk>what that seller reads</talk>"
  'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.':
    'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.'
  "Best price: {money}.":
    "Best price: {money}."
  "Your private budget: {money}.":
    "Your private budget: {money}."
  "{name} asks {money}.":
    "{name} asks {money}."
  "Standing asks:":
    "Standing asks:"
  "I can pay {money}.":
    "I can pay {money}."
  "I will do without for now.":
    "I will do without for now."

  # The market, in either role
  "The first deal ends the game.":
    "The first deal ends the game."
  "Each message after your first multiplies that score by {number}.":
    "Each message after your first multiplies that score by {number}."
  "No deal scores 0.":
    "No deal scores 0."
  "Item:":
    "Item:"
  "Description:":
    "Description:"
  "{name} has left.":
    "{name} has left."
  "({number} left)":
    "({number} left)"
  "Messages left in all: {number}.":
    "Messages left in all: {number}."
  "It's a deal.":
    "It's a deal."

  # Every game
  "<thought>private reasoning</thought>":
    "<thought>private reasoning</thought>"
  "<action>one action</action>":
    "<action>one action</action>"
  "Only the action binds.":
    "Only the action binds."
  "Messages left: {number}.":
    "Messages left: {number}."

  # Every two-sided game
  "You take turns, for at most {number} messages between you.":
    "You take turns, for at most {number} messages between you."
  "Each message makes an offer, accepts the offer just made, or quits.":
    "Each message makes an offer, accepts the offer just made, or quits."
  "No deal scores 0, and a deal scores more the more you gain by it.":
    "No deal scores 0, and a deal scores more the more you gain by it."
  "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:":
    "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:"
  "<talk>what the other side reads</talk>":
    "<talk>what the other side reads</talk>"
  "<talk>leave this empty</talk>":
    "<talk>leave this empty</talk>"
  'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".':
    'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".'
  "In an offer,":
    "In an offer,"
  "{name} is a whole number from {number} to {number2}":
    "{name} is a whole number from {number} to {number2}"
  ", in steps of {number}":
    ", in steps of {number}"
  "{name} is one of {name2}":
    "{name} is one of {name2}"
  "You are the {role}.":
    "You are the {role}."
  "The {role} offers {deal}.":
    "The {role} offers {deal}."
  "Messages left between you: {number}.":
    "Messages left between you: {number}."
  "This is the last, so an offer would go unanswered.":
    "This is the last, so an offer would go unanswered."

  # Bargaining over one price
  "A seller and a buyer settle the price of one item.":
    "A seller and a buyer settle the price of one item."
  "The seller gains the price less its cost, and the buyer its value less the price.":
    "The seller gains the price less its cost, and the buyer its value less the price."
  "Neither is told the other's limit.":
    "Neither is told the other's limit."
  "There may be nothing to gain.":
    "There may be nothing to gain."
  "Prices are percentages of the list price.":
    "Prices are percentages of the list price."
  "Each offer that is passed over multiplies both gains by {number}.":
    "Each offer that is passed over multiplies both gains by {number}."
  "Your cost is {number}.":
    "Your cost is {number}."
  "Your value is {number}.":
    "Your value is {number}."
  "The item is <item>{text}</item>, listed at {money}.":
    "The item is <item>{text}</item>, listed at {money}."
  "Your cost is {number}% of that.":
    "Your cost is {number}% of that."
  "Your value is {number}% of that.":
    "Your value is {number}% of that."
  "A proposer and a responder split {number}.":
    "A proposer and a responder split {number}."
  "The responder gets what the proposer does not.":
    "The responder gets what the proposer does not."
  "You get proposer_gets.":
    "You get proposer_gets."
  "You get {number} less proposer_gets.":
    "You get {number} less proposer_gets."
  "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=...":
    "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."

  # Bargaining over several issues
  "Your points are the sum, over the issues, of your private weight times the worth.":
    "Your points are the sum, over the issues, of your private weight times the worth."
  "Where units are split, the number that you read or write is how many you get.":
    "Where units are split, the number that you read or write is how many you get."
  "Worth to either side:":
    "Worth to either side:"
  "Worth to the {role}:":
    "Worth to the {role}:"
  "{name}, {number} a unit":
    "{name}, {number} a unit"
  "{name} gives {number}":
    "{name} gives {number}"
  ", and in proportion between":
    ", and in proportion between"
  "Your points, with your weights applied:":
    "Your points, with your weights applied:"
  "No deal gives you {number} points.":
    "No deal gives you {number} points."
  "The {role}'s points:":
    "The {role}'s points:"
  "private: the names of the issues, from the one that the other side cares about most to the least":
    "private: the names of the issues, from the one that the other side cares about most to the least"
  "private: before an offer, what you give up in it and what you get for that":
    "private: before an offer, what you give up in it and what you get for that"
  "Two campers share out three packages each of food, water and firewood.":
    "Two campers share out three packages each of food, water and firewood."
  "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber.":
    "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber."
  "They settle what each ends up with.":
    "They settle what each ends up with."
  "With no deal, each keeps what it holds.":
    "With no deal, each keeps what it holds."
