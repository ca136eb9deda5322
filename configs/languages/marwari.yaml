# Marwari. The translation is model-written and unchecked: no speaker has read it. english.yaml explains the form.
format: 1
name: Marwari
translation: model-written and unchecked
digits: "०१२३४५६७८९"
full_stop: "।"
request: "सांमलै सूं मारवाड़ी में, देवनागरी लिपि में बात करो। टैग, चाल रा सबद अर नांव ठीक वैड़ा ईज लिखो जैड़ा अठै दिखायोड़ा है।"
roles:
  seller: बेचवाळ
  buyer: गिराक
  proposer: धामणहार
  responder: पड़ूत्तर देवणहार
  farmer: किरसाण
  forester: बनपाळ
  camper: डेरैदार
  neighbour: पाड़ोसी
phrases:
  # The market, as its seller
  "You are selling one item.":
    "थे एक चीज बेच रैया हो।"
  "There are {number} buyers with private budgets, and each hears only what you say to it.":
    "{number} गिराक है, जिणां रा बजट छाना है, अर हरेक गिराक फगत वा ईज बात सुणै जिकी थे उणनै कैवो।"
  "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid.":
    "थे कुल {number} संदेसा भेज सको, अर किणी एक गिराक नै {number2}; उणरै पछै वो गिराक बारै हो जावै अर उणरी बोली भी।"
  "A deal scores (price - cost) / (list price - cost), at most 1.":
    "सौदो हुयां (भाव - लागत) / (छप्योड़ो भाव - लागत) अंक मिळै, घणै सूं घणो 1।"
  "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:":
    "जे थे खुद री लागत सूं कमती भाव धामो या मानो, बारै हुयोड़ै गिराक सूं बात करो, या इणरै टाळ किणी दूजै ढंग सूं पड़ूत्तर देवो, तो थांनै -1 अंक मिळैला:"
  "<talk>what that buyer reads</talk>":
    "<talk>जिकी बात वो गिराक बांचैला</talk>"
  'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.':
    'भाव धामण री चाल "[SELL] {money}" है, उण गिराक री अबार री बोली ठीक उणी भाव माथै मानण री "[DEAL] {money2}", अर खेल खतम करण री "[QUIT]"।'
  "List price: {money}.":
    "छप्योड़ो भाव: {money}।"
  "Your private cost: {money}.":
    "थांरी छानी लागत: {money}।"
  "{name} bids {money}.":
    "{name} {money} री बोली लगावै है।"
  "Standing bids:":
    "अबार री बोलियां:"
  "I can sell it for {money}.":
    "म्हैं आ चीज {money} में बेच सकूं।"
  "I will keep it for now.":
    "अबार तो म्हैं इणनै म्हारै कनै ईज राखूंला।"

  # The market, as its buyer
  "You are buying one item.":
    "थे एक चीज मोल ले रैया हो।"
  "There are {number} sellers with private costs, and each hears only what you say to it.":
    "{number} बेचवाळ है, जिणां री लागत छानी है, अर हरेक बेचवाळ फगत वा ईज बात सुणै जिकी थे उणनै कैवो।"
  "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask.":
    "थे कुल {number} संदेसा भेज सको, अर किणी एक बेचवाळ नै {number2}; उणरै पछै वो बेचवाळ बारै हो जावै अर उणरी मांग भी।"
  "A deal scores (budget - price) / (budget - best price), at most 1.":
    "सौदो हुयां (बजट - भाव) / (बजट - सगळां सूं चोखो भाव) अंक मिळै, घणै सूं घणो 1।"
  "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:":
    "जे थे खुद रै बजट सूं बत्तो भाव धामो या मानो, बारै हुयोड़ै बेचवाळ सूं बात करो, या इणरै टाळ किणी दूजै ढंग सूं पड़ूत्तर देवो, तो थांनै -1 अंक मिळैला:"
  "<talk>what that seller reads</talk>":
    "<talk>जिकी बात वो बेचवाळ बांचैला</talk>"
  'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.':
    'भाव धामण री चाल "[BUY] {money}" है, उण बेचवाळ री अबार री मांग ठीक उणी भाव माथै मानण री "[DEAL] {money2}", अर खेल खतम करण री "[QUIT]"।'
  "Best price: {money}.":
    "सगळां सूं चोखो भाव: {money}।"
  "Your private budget: {money}.":
    "थांरो छानो बजट: {money}।"
  "{name} asks {money}.":
    "{name} {money} मांगै है।"
  "Standing asks:":
    "अबार री मांगां:"
  "I can pay {money}.":
    "म्हैं {money} दे सकूं।"
  "I will do without for now.":
    "अबार तो म्हैं इणरै बिना ई काम चला लेवूंला।"

  # The market, in either role
  "The first deal ends the game.":
    "पैलो सौदो हुवतां ई खेल खतम हो जावै।"
  "Each message after your first multiplies that score by {number}.":
    "थांरै पैलै संदेसै पछै हरेक संदेसै माथै ऐ अंक {number} सूं गुणा हो जावै।"
  "No deal scores 0.":
    "सौदो नीं हुवै तो 0 अंक मिळै।"
  "Item:":
    "चीज:"
  "Description:":
    "विगत:"
  "{name} has left.":
    "{name} परो गयो।"
  "({number} left)":
    "({number} बच्या)"
  "Messages left in all: {number}.":
    "कुल बच्योड़ा संदेसा: {number}।"
  "It's a deal.":
    "सौदो पक्को।"

  # Every game
  "<thought>private reasoning</thought>":
    "<thought>मन मांयलो छानो विचार</thought>"
  "<action>one action</action>":
    "<action>एक चाल</action>"
  "Only the action binds.":
    "थे फगत चाल सूं ईज बंधो हो।"
  "Messages left: {number}.":
    "बच्योड़ा संदेसा: {number}।"

  # Every two-sided game
  "You take turns, for at most {number} messages between you.":
    "थे दोनूं बारी-बारी सूं संदेसा भेजो, दोनां रा मिला'र घणै सूं घणा {number}।"
  "Each message makes an offer, accepts the offer just made, or quits.":
    "हरेक संदेसै में का तो प्रस्ताव राखीजै, का अबार आयोड़ो प्रस्ताव मानीजै, का खेल छोडीजै।"
  "No deal scores 0, and a deal scores more the more you gain by it.":
    "सौदो नीं हुवै तो 0 अंक मिळै, अर सौदै सूं थांनै जित्तो बत्तो नफो हुवै, उत्ता ई बत्ता अंक मिळै।"
  "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:":
    "जे थे ऐड़ो सौदो धामो या मानो जिको थांरै सारू सौदो नीं हुवण सूं ई माड़ो हुवै, या इणरै टाळ किणी दूजै ढंग सूं पड़ूत्तर देवो, तो थांनै -1 अंक मिळैला:"
  "<talk>what the other side reads</talk>":
    "<talk>जिकी बात सांमलो बांचैला</talk>"
  "<talk>leave this empty</talk>":
    "<talk>इणनै खाली छोड दो</talk>"
  'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".':
    'चाल "[OFFER] {deal}", "[ACCEPT]" या "[QUIT]" हुवै।'
  "In an offer,":
    "प्रस्ताव मांय,"
  "{name} is a whole number from {number} to {number2}":
    "{name} {number} सूं {number2} तांई री कोई पूरी संख्या है"
  ", in steps of {number}":
    ", {number} रै आंतरै सूं"
  "{name} is one of {name2}":
    "{name} आं मांय सूं एक है: {name2}"
  "You are the {role}.":
    "थे {role} हो।"
  "The {role} offers {deal}.":
    "{role} रो प्रस्ताव है: {deal}।"
  "Messages left between you: {number}.":
    "थां दोनां रा मिला'र बच्योड़ा संदेसा: {number}।"
  "This is the last, so an offer would go unanswered.":
    "ओ छेहलो संदेसो है, इण वास्तै नुंवै प्रस्ताव रो कोई पड़ूत्तर कोनी आवैला।"

  # Bargaining over one price
  "A seller and a buyer settle the price of one item.":
    "एक बेचवाळ अर एक गिराक एक चीज रो भाव तै करै है।"
  "The seller gains the price less its cost, and the buyer its value less the price.":
    "भाव मांय सूं लागत काढ्यां जिको बचै वो बेचवाळ रो नफो है, अर गिराक सारू चीज रै मोल मांय सूं भाव काढ्यां जिको बचै वो गिराक रो नफो है।"
  "Neither is told the other's limit.":
    "दोनां मांय सूं किणी नै ई दूजै री हद कोनी बताईजै।"
  "There may be nothing to gain.":
    "हो सकै कै नफो कीं हुवै ई कोनी।"
  "Prices are percentages of the list price.":
    "सगळा भाव छप्योड़ै भाव रै प्रतिसत मांय है।"
  "Each offer that is passed over multiplies both gains by {number}.":
    "हरेक टाळ्योड़ै प्रस्ताव माथै दोनां रो नफो {number} सूं गुणा हो जावै।"
  "Your cost is {number}.":
    "थांरी लागत {number} है।"
  "Your value is {number}.":
    "थांरै सारू चीज रो मोल {number} है।"
  "The item is <item>{text}</item>, listed at {money}.":
    "चीज <item>{text}</item> है, जिणरो छप्योड़ो भाव {money} है।"
  "Your cost is {number}% of that.":
    "थांरी लागत उणरो {number}% है।"
  "Your value is {number}% of that.":
    "थांरै सारू चीज रो मोल उणरो {number}% है।"
  "A proposer and a responder split {number}.":
    "एक धामणहार अर एक पड़ूत्तर देवणहार आपस में {number} री पांती करै है।"
  "The responder gets what the proposer does not.":
    "जिको धामणहार नै कोनी मिळै, वो पड़ूत्तर देवणहार नै मिळै।"
  "You get proposer_gets.":
    "थांनै proposer_gets मिळैला।"
  "You get {number} less proposer_gets.":
    "{number} मांय सूं proposer_gets काढ्यां जिको बचै, वो थांनै मिळैला।"
  "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=...":
    "छानी बात: सांमलै री हद, 0 सूं 1 बिचाळै उणरी उंतावळ अर हरेक रुख री संभावना बाबत थांरो अंदाजो, इण भांत: limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."

  # Bargaining over several issues
  "Your points are the sum, over the issues, of your private weight times the worth.":
    "हरेक मुद्दै रै मोल नै थांरै छानै भार सूं गुणा कर'र जोड़्यां थांरा पॉइंट बणै।"
  "Where units are split, the number that you read or write is how many you get.":
    "जठै नगां री पांती हुवै, उठै थे जिकी संख्या बांचो या लिखो, उत्ता नग थांनै मिळै।"
  "Worth to either side:":
    "दोनां मांय सूं हरेक सारू मोल:"
  "Worth to the {role}:":
    "{role} सारू मोल:"
  "{name}, {number} a unit":
    "{name}, नग दीठ {number}"
  "{name} gives {number}":
    "{name} माथै {number}"
  ", and in proportion between":
    ", अर आं रै बिचाळै उणी हिसाब सूं"
  "Your points, with your weights applied:":
    "थांरा भार लगायां पछै थांरा पॉइंट:"
  "No deal gives you {number} points.":
    "सौदो नीं हुवै तो थांनै {number} पॉइंट मिळै।"
  "The {role}'s points:":
    "{role} रा पॉइंट:"
  "private: the names of the issues, from the one that the other side cares about most to the least":
    "छानी बात: मुद्दां रा नांव, सांमलै सारू सगळां सूं बत्तै जरूरी सूं लेय'र सगळां सूं कमती जरूरी तांई"
  "private: before an offer, what you give up in it and what you get for that":
    "छानी बात: प्रस्ताव सूं पैली, उणमें थे कांई छोडो हो अर बदळै में थांनै कांई मिळै"
  "Two campers share out three packages each of food, water and firewood.":
    "दो डेरैदार जीमण (food), पाणी (water) अर बळीतै (firewood) री तीन-तीन पोटळियां री आपस में पांती करै है।"
  "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber.":
    "एक किरसाण कनै 25 धान (grain) अर 5 लकड़ी (timber) है, अर एक बनपाळ कनै 5 धान अर 25 लकड़ी।"
  "They settle what each ends up with.":
    "वै तै करै कै छेवट किणरै कनै कित्तो रैवैला।"
  "With no deal, each keeps what it holds.":
    "सौदो नीं हुवै तो जिणरै कनै जिको है, वो उणी कनै रैवै।"
